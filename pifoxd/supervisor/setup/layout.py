"""Where each part lives, and the messages between the daemon and the set-up worker."""

import functools
import os
import shutil
import sys
import zlib
from pathlib import Path

import msgspec

from pifoxd.common.config import Settings
from pifoxd.common.errors import ToolError
from pifoxd.supervisor.setup import pins, snap

MANIFEST = Path(__file__).with_name("camofox")
ENTRY = "node_modules/@askjo/camofox-browser/bin/camofox-browser.js"
MAC = sys.platform == "darwin"
CAMOUFOX_EXECUTABLE = "Camoufox.app/Contents/MacOS/camoufox" if MAC else "camoufox-bin"
MARKER = ".complete"
MENDS = Path(__file__).with_name("mends.cfg")

# Searched after PATH, which is bare under systemd and launchd.
USUAL_FOLDERS = ("/usr/local/bin", "/usr/bin", "/bin", "/opt/homebrew/bin", "/snap/bin")
BROWSERS = {
    "chromium": (
        "chromium",
        "chromium-browser",
        "google-chrome-stable",
        "google-chrome",
        "/Applications/Chromium.app/Contents/MacOS/Chromium",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    ),
    "firefox": ("firefox", "firefox-esr", "/Applications/Firefox.app/Contents/MacOS/firefox"),
}


class Progress(msgspec.Struct, tag=True):
    """A step of the set-up. `done` and `total` are bytes, where the step has a known size."""

    message: str
    done: int = 0
    total: int = 0


class Failure(msgspec.Struct, tag=True):
    message: str


class Part(msgspec.Struct):
    folder: str
    main: str

    def present(self) -> bool:
        return all(os.path.exists(os.path.join(self.folder, name)) for name in (MARKER, self.main))


class Archive(msgspec.Struct):
    url: str
    size: int
    sha256: str


class KnownNode(msgspec.Struct):
    path: str
    stamp: str


class Job(msgspec.Struct, kw_only=True):
    """All that the settings ask for. A part is None where the user brings their own."""

    cache: str
    node: str | None
    entry: str
    browser: str | None
    camofox: Part | None
    camoufox: Part | None = None
    archive: Archive | None = None
    force: bool = False

    @property
    def node_record(self) -> Path:
        return Path(self.cache, f"node-{_digest(self.node or '')}.json")

    @property
    def mended(self) -> bool:
        return not self.camoufox or Path(self.camoufox.folder, mended_marker()).exists()

    def known_node(self) -> Path | None:
        """The Node that passed the version check before, unless its file has changed since."""
        try:
            known = msgspec.json.decode(self.node_record.read_bytes(), type=KnownNode)
            return Path(known.path) if known.stamp == self.node_stamp(known.path) else None
        except OSError, msgspec.DecodeError:
            return None

    def node_stamp(self, path: str) -> str:
        # The setting may be a link or a shim that comes to mean another Node.
        return f"{pins.NODE} {_stamp(path)} {_stamp(self.node or path)}"


def camofox_folder(settings: Settings) -> str:
    return str(settings.cache / f"camofox-{_digest((MANIFEST / 'package-lock.json').read_text('utf-8'))}")


def plan(settings: Settings, *, force: bool = False, with_engine: bool = True) -> Job:
    camofox = None
    if entry := settings.camofox_entry:
        if not entry.is_file():
            raise ToolError("unavailable", f"PIFOX_CAMOFOX_ENTRY is {entry}, which is not a file. Unset it.")
    else:
        camofox = Part(camofox_folder(settings), ENTRY)
        entry = Path(camofox.folder, ENTRY)
    job = Job(
        cache=str(settings.cache),
        node=_named("PIFOX_NODE", settings.node),
        entry=str(entry),
        browser=_named("PIFOX_BROWSER", settings.browser) if with_engine else None,
        camofox=camofox,
        force=force,
    )
    if settings.cdp_url or not with_engine:
        return job
    if settings.engine != "camoufox":
        job.browser = job.browser or system_browser(settings.engine)
        if not job.browser:
            raise ToolError("unavailable", _how_to_get(settings.engine))
        if snap.name_of(job.browser) and not snap.may_start():
            advice = "Set PIFOX_BROWSER to another build, or run `pifoxctl install systemd` again."
            raise ToolError(
                "unavailable", f"{job.browser} is a Snap, which NoNewPrivileges keeps from starting. {advice}"
            )
    elif job.browser:
        name = f"camoufox-linked-{_digest(os.path.realpath(job.browser) + _stamp(job.browser))}"
        job.camoufox = Part(str(settings.cache / name), CAMOUFOX_EXECUTABLE)
    else:
        job.camoufox = Part(str(settings.cache / f"camoufox-{pins.CAMOUFOX}"), CAMOUFOX_EXECUTABLE)
        job.archive = _archive(settings.mirror)
    return job


def which(name: str, *first: str) -> str | None:
    folders = [*first, *os.get_exec_path(), *USUAL_FOLDERS]
    # A relative folder on PATH would make the choice depend on where the first client stood.
    return shutil.which(name, path=os.pathsep.join(filter(os.path.isabs, folders)))


def system_browser(engine: str) -> str | None:
    """The first that is installed; a Snap only if there is no other build."""
    found = list(filter(None, map(which, BROWSERS[engine])))
    return min(found, key=lambda path: bool(snap.name_of(path)), default=None)


def uses_snap(settings: Settings) -> bool:
    if settings.engine == "camoufox":
        return False
    browser = which(str(settings.browser)) if settings.browser else system_browser(settings.engine)
    return bool(browser and snap.name_of(browser))


@functools.cache
def mended_marker() -> str:
    """The name of the file that says that a Camoufox has this release's mends."""
    code = MENDS.with_suffix(".py")
    return f".mended-{_digest(MENDS.read_text('utf-8') + code.read_text('utf-8'))}"


def path_with(node: Path) -> str:
    return os.pathsep.join(dict.fromkeys([str(node.parent), *os.get_exec_path(), *USUAL_FOLDERS]))


def target() -> str:
    machine = os.uname().machine
    return f"{'mac' if MAC else sys.platform.removesuffix('ux')}.{machine.replace('aarch64', 'arm64')}"


def _archive(mirror: str) -> Archive:
    if target() not in pins.ARCHIVES:
        raise ToolError("unavailable", f"Camoufox has no build for {target()}. Set PIFOX_ENGINE=firefox.")
    url = f"{mirror.rstrip('/')}/v{pins.CAMOUFOX}/camoufox-{pins.CAMOUFOX}-{target()}.zip"
    return Archive(url, *pins.ARCHIVES[target()])


def _named(variable: str, program: Path | None) -> str | None:
    if program is None:
        return None
    if found := which(str(program)):
        return found
    raise ToolError("unavailable", f"{variable} is {program}, which is not an executable. Mend or unset it.")


def _how_to_get(engine: str) -> str:
    apt, brew = ("chromium", "google-chrome") if engine == "chromium" else ("firefox-esr", "firefox")
    command = f"brew install --cask {brew}" if MAC else f"sudo apt-get install {apt}"
    return f"The {engine} engine needs that browser. Run `{command}`, or set PIFOX_BROWSER to its executable."


def _stamp(path: str) -> str:
    stat = os.stat(path)
    return f"{stat.st_mtime_ns}:{stat.st_size}"


def _digest(text: str) -> str:
    return f"{zlib.crc32(os.fsencode(text)):08x}"
