"""Camoufox, laid out as camoufox-js expects: the unpacked archive and a `version.json`."""

import configparser
import hashlib
import json
import shutil
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import httpx

from pifoxd.common import network
from pifoxd.supervisor.setup import layout, pins
from pifoxd.supervisor.setup.layout import Archive, Progress
from pifoxd.supervisor.setup.steps import SetupError, tell

ATTEMPTS = 3  # in a row that bring no new byte


def install_pinned(archive: Archive, folder: Path) -> None:
    file = folder.parent / f"{archive.sha256[:16]}.part"
    resumed = file.exists()
    _download(archive, file)
    intact = _verify(archive, file)
    if resumed and not intact:
        # The earlier bytes may have come from another mirror, or a captive portal.
        _download(archive, file)
        intact = _verify(archive, file)
    if not intact:
        raise SetupError(
            f"The Camoufox archive from {httpx.URL(archive.url).host} fails its SHA-256 check, and was "
            "deleted. Check PIFOX_MIRROR, then run `pifoxctl setup`."
        )
    _unpack(file, folder)
    _write_version(folder, pins.CAMOUFOX)
    file.unlink()


def link_own(executable: Path, folder: Path) -> None:
    """Mirrors a user's Camoufox in links, as camoufox-js writes to its folder and may delete it."""
    home = executable.resolve().parent
    resources = home.with_name("Resources") if layout.MAC else home
    if not (resources / "properties.json").is_file():
        raise SetupError(
            f"PIFOX_BROWSER is {executable}, which is not Camoufox: {resources} has no properties.json. "
            "Unset it, or set PIFOX_ENGINE to chromium or firefox."
        )
    if layout.MAC:
        (folder / "Camoufox.app").symlink_to(home.parent.parent)
    else:
        for child in home.iterdir():
            if child.name not in ("version.json", layout.CAMOUFOX_EXECUTABLE) and not child.name.startswith(
                "."
            ):
                (folder / child.name).symlink_to(child)
        # Firefox reads its settings from beside its small launcher, so a copy of that finds the mended ones.
        launcher = home / layout.CAMOUFOX_EXECUTABLE
        shutil.copy(launcher if launcher.exists() else executable, folder / layout.CAMOUFOX_EXECUTABLE)
    ini = configparser.ConfigParser(interpolation=None)
    ini.read(resources / "application.ini", "utf-8")
    _write_version(folder, ini.get("App", "Version", fallback=pins.CAMOUFOX))


def _write_version(folder: Path, full: str) -> None:
    version, _, release = full.partition("-")
    record = {"version": version, "release": release or pins.CAMOUFOX.partition("-")[2]}
    (folder / "version.json").write_text(json.dumps(record))


def _download(archive: Archive, file: Path) -> None:
    host = httpx.URL(archive.url).host
    file.touch()
    failures = 0
    most = file.stat().st_size
    with httpx.Client(follow_redirects=True, timeout=30, trust_env=network.is_remote(archive.url)) as client:
        while file.stat().st_size < archive.size:
            try:
                _fetch_rest(client, archive, file)
                cause = "the file is shorter than it should be"
            except httpx.HTTPStatusError as error:
                cause = f"HTTP {error.response.status_code}"
            except httpx.HTTPError as error:
                cause = str(error) or type(error).__name__
            if (size := file.stat().st_size) > most:
                most, failures = size, 0
            elif size < archive.size:
                failures += 1
                if failures == ATTEMPTS:
                    raise SetupError(
                        f"Camoufox could not be downloaded from {host} ({cause}). Run `pifoxctl setup` to "
                        "resume, set PIFOX_MIRROR, or set PIFOX_ENGINE=chromium to use a system browser."
                    )
                time.sleep(0.25 * failures**2)


def _fetch_rest(client: httpx.Client, archive: Archive, file: Path) -> None:
    have = file.stat().st_size
    meter = _meter("Downloading Camoufox", archive.size)
    meter(have)
    headers = {"Accept-Encoding": "identity", "Range": f"bytes={have}-"}
    with client.stream("GET", archive.url, headers=headers) as response:
        response.raise_for_status()
        with file.open("ab" if response.status_code == 206 else "wb", buffering=0) as out:
            for chunk in response.iter_bytes():
                out.write(chunk)
                meter(out.tell())
                if out.tell() > archive.size:
                    return


def _verify(archive: Archive, file: Path) -> bool:
    """Deletes the file unless it has the pinned digest."""
    tell(Progress("Checking Camoufox's SHA-256"))
    with file.open("rb") as data:
        intact = hashlib.file_digest(data, "sha256").hexdigest() == archive.sha256
    if not intact:
        file.unlink()
    return intact


def _unpack(file: Path, folder: Path) -> None:
    with zipfile.ZipFile(file) as archive:
        meter = _meter("Unpacking Camoufox", sum(member.file_size for member in archive.infolist()))
        done = 0
        for member in archive.infolist():
            # zipfile restores no modes, and the browser has several executables.
            Path(archive.extract(member, folder)).chmod(0o755)
            done += member.file_size
            meter(done)


def _meter(message: str, total: int) -> Callable[[int], None]:
    """Reports progress at most four times a second, and at the end."""
    due = 0.0

    def update(done: int) -> None:
        nonlocal due
        if done >= total or time.monotonic() >= due:
            due = time.monotonic() + 0.25
            tell(Progress(message, min(done, total), total))

    return update
