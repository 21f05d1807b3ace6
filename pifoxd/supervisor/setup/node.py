"""Node: the machine's if it is new enough, else conda-forge's. And camofox, through its npm."""

import asyncio
import glob
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec

from pifoxd.supervisor.setup import layout, pins
from pifoxd.supervisor.setup.layout import Job, KnownNode, Part, Progress
from pifoxd.supervisor.setup.steps import SetupError, install, tell

# Each version manager's variable, its usual folders, and where it keeps its Nodes.
MANAGERS = (
    ("NVM_DIR", ("~/.nvm", "~/.config/nvm"), "versions/node/*"),
    (
        "FNM_DIR",
        ("~/.local/share/fnm", "~/.fnm", "~/Library/Application Support/fnm"),
        "node-versions/*/installation",
    ),
    ("VOLTA_HOME", ("~/.volta",), "tools/image/node/*"),
    ("ASDF_DATA_DIR", ("~/.asdf",), "installs/nodejs/*"),
    ("MISE_DATA_DIR", ("~/.local/share/mise",), "installs/node/*"),
    ("NODENV_ROOT", ("~/.nodenv",), "versions/*"),
    ("N_PREFIX", ("~/n",), "n/versions/node/*"),
    ("HOMEBREW_PREFIX", ("/opt/homebrew", "/usr/local"), "opt/node*"),
)


def choose(job: Job) -> Path:
    """Settles on a Node and records it, so that later starts need not ask its version."""
    if not job.force and (known := job.known_node()):
        return known
    if job.node:
        node = _probe(job.node)
        if not node:
            raise SetupError(
                f"PIFOX_NODE is {job.node}, which is not Node {pins.NODE} or later. "
                "Unset it and run `pifoxctl setup`."
            )
    else:
        node = next(filter(None, map(_probe, _candidates())), None) or _managed(job)
    with tempfile.NamedTemporaryFile(dir=job.cache, delete=False) as record:
        record.write(msgspec.json.encode(KnownNode(str(node), job.node_stamp(str(node)))))
    os.replace(record.name, job.node_record)
    return node


def install_camofox(job: Job, node: Path, folder: Path) -> None:
    # Debian packages npm apart from Node.
    npm = layout.which("npm", str(node.parent)) or _managed(job).with_name("npm")
    tell(Progress("Installing camofox"))
    for name in ("package.json", "package-lock.json", ".npmrc"):
        shutil.copyfile(layout.MANIFEST / name, folder / name)
    result = subprocess.run(
        # impit's native code comes as an optional package, which a user's .npmrc may omit.
        [npm, "ci", "--ignore-scripts", "--include=optional", "--loglevel=error", "--color=false"],
        cwd=folder,
        env={**os.environ, "PATH": layout.path_with(node)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        close_fds=False,
        errors="replace",
    )
    if result.returncode:
        cause = " ".join(re.sub(r"(?m)^npm (error|ERR!)", "", result.stdout).split())[:400]
        raise SetupError(
            f"npm could not install camofox ({cause}). Check the network and `npm config get registry`, "
            "then run `pifoxctl setup`."
        )


def _candidates() -> Iterator[str]:
    for folder in dict.fromkeys([*os.get_exec_path(), *layout.USUAL_FOLDERS]):
        if os.path.isabs(folder):
            yield os.path.join(folder, "node")
    for variable, usual, pattern in MANAGERS:
        for root in filter(None, (os.environ.get(variable), *usual)):
            found = glob.glob(f"{glob.escape(os.path.expanduser(root))}/{pattern}/bin/node")
            yield from sorted(found, key=_numbers, reverse=True)


def _probe(program: str) -> Path | None:
    """The executable behind `program`, which may be a shim, if it is a Node that fits."""
    try:
        command = [program, "-p", "process.version + ' ' + process.execPath"]
        output = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20).stdout
    except OSError, subprocess.TimeoutExpired:
        return None
    version, _, path = os.fsdecode(output).strip().partition(" ")
    return Path(path) if _numbers(version) >= (pins.NODE,) and os.path.isfile(path) else None


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)))


def _managed(job: Job) -> Path:
    part = Part(os.path.join(job.cache, f"node-{pins.NODE}"), "bin/node")
    install("Node", part, lambda folder: asyncio.run(_from_conda_forge(folder)), force=job.force)
    if node := _probe(os.path.join(part.folder, part.main)):
        return node
    raise SetupError(
        f"The Node in {part.folder} does not run. Run `pifoxctl setup --force`, or install "
        f"Node {pins.NODE} or later yourself."
    )


async def _from_conda_forge(folder: Path) -> None:
    tell(Progress("Installing Node from conda-forge"))
    import rattler

    packages = folder / ".packages"
    try:
        records = await rattler.solve(
            ["conda-forge"],
            [f"nodejs {pins.NODE}.*"],
            gateway=rattler.Gateway(cache_dir=packages),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, folder, cache_dir=packages, show_progress=False)
    except Exception as error:  # rattler's errors have no common base.
        raise SetupError(
            f"Node could not be installed from conda-forge ({' '.join(str(error).split())[:300]}). Check the "
            f"network or install Node {pins.NODE} or later yourself, then run `pifoxctl setup`."
        ) from error
    shutil.rmtree(packages)
