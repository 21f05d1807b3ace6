"""The set-up, through its real worker process, against a mirror on loopback."""

import hashlib
import io
import json
import os
import random
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
import trio

from pifoxctl.commands.setup import Bar
from pifoxd.common import config
from pifoxd.common.errors import ToolError
from pifoxd.supervisor.setup import Progress, ensure, find, layout, pins

PAYLOAD = random.Random(0).randbytes(300_000)


def build_archive():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(layout.CAMOUFOX_EXECUTABLE, PAYLOAD)
        archive.writestr("fontconfig/lin/fonts.conf", "<fontconfig/>")
    return data.getvalue()


ARCHIVE = build_archive()
HALF = len(ARCHIVE) // 2


class Mirror(BaseHTTPRequestHandler):
    """`server.script` names how each next request goes."""

    def do_GET(self):
        server = self.server
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        server.requests.append((self.path, start))
        how = server.script.pop(0) if server.script else "whole"
        if how == "missing":
            return self.send_error(404)
        if how == "no ranges":
            start = 0
        body = (ARCHIVE[::-1] if how == "corrupt" else ARCHIVE)[start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if how in ("cut", "stall"):
            self.wfile.write(body[:HALF])
            if how == "cut" or not server.go_on.wait(30) or server.abandoned:
                return None
            body = body[HALF:]
        self.wfile.write(body)
        return None

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    server.script, server.requests, server.go_on, server.abandoned = [], [], threading.Event(), False
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setitem(pins.ARCHIVES, layout.target(), (len(ARCHIVE), hashlib.sha256(ARCHIVE).hexdigest()))
    yield server
    server.abandoned = True
    server.go_on.set()
    server.shutdown()
    server.server_close()


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def fake_node(folder, version="26.1.0"):
    return program(folder / "node", f'echo "v{version} $0"')


@pytest.fixture
def settings(tmp_path, mirror):
    def make(**changes):
        env = {
            "HOME": tmp_path / "home",
            "CACHE": tmp_path / "my cache",
            "MIRROR": f"http://127.0.0.1:{mirror.server_port}/releases/",
            "NODE": tmp_path / "bin/node",
            "CAMOFOX_ENTRY": __file__,
        } | changes
        return config.load({f"PIFOX_{key}": str(value) for key, value in env.items()}).settings

    fake_node(tmp_path / "bin")
    return make


def ignore(_):
    pass


def engine_bytes(install):
    return Path(install.env["CAMOUFOX_INSTALL_DIR"], layout.CAMOUFOX_EXECUTABLE).read_bytes()


def partial_sizes(settings):
    return [file.stat().st_size for file in settings.cache.glob("*.part")]


async def until(condition):
    with trio.fail_after(30):
        while not condition():
            await trio.sleep(0.01)


async def test_installs_the_pinned_engine_once(settings, mirror, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:0")
    steps = []
    install = await ensure(settings(), steps.append)
    folder = Path(install.env["CAMOUFOX_INSTALL_DIR"])
    name = f"/releases/v152.0.4-beta.30/camoufox-152.0.4-beta.30-{layout.target()}.zip"
    assert mirror.requests == [(name, 0)]
    assert engine_bytes(install) == PAYLOAD
    assert os.access(folder / layout.CAMOUFOX_EXECUTABLE, os.X_OK)
    assert json.loads((folder / "version.json").read_text()) == {"version": "152.0.4", "release": "beta.30"}
    assert Progress("Downloading Camoufox", len(ARCHIVE), len(ARCHIVE)) in steps
    assert partial_sizes(settings()) == []

    monkeypatch.setattr(trio.lowlevel, "open_process", None)
    assert await ensure(settings(), pytest.fail) == install


@pytest.mark.parametrize("then", ["whole", "no ranges"])
async def test_a_cut_download_resumes(settings, mirror, then):
    mirror.script = ["cut", then]
    assert engine_bytes(await ensure(settings(), ignore)) == PAYLOAD
    assert [start for _, start in mirror.requests] == [0, HALF]


async def test_a_wrong_digest_installs_nothing(settings, mirror):
    mirror.script = ["corrupt"]
    with pytest.raises(ToolError, match=r"SHA-256.*`pifoxctl setup`"):
        await ensure(settings(), ignore)
    assert find(settings()) is None
    assert partial_sizes(settings()) == []


async def test_bad_bytes_of_an_earlier_run_are_replaced(settings):
    settings().cache.mkdir()
    (settings().cache / f"{hashlib.sha256(ARCHIVE).hexdigest()[:16]}.part").write_text("<html>Log in")
    assert engine_bytes(await ensure(settings(), ignore)) == PAYLOAD


async def test_a_failing_mirror_is_named_without_its_password(settings, mirror):
    mirror.script = ["missing"] * 3
    with pytest.raises(ToolError, match=r"from 127.0.0.1 \(HTTP 404\).*PIFOX_MIRROR") as caught:
        await ensure(settings(MIRROR=f"http://me:hunter2@127.0.0.1:{mirror.server_port}"), ignore)
    assert "hunter2" not in caught.value.message


async def test_cancelling_leaves_no_process_and_keeps_the_bytes(settings, mirror):
    mirror.script = ["stall"]
    before = set(psutil.Process().children())
    async with trio.open_nursery() as nursery:
        nursery.start_soon(ensure, settings(), ignore)
        await until(lambda: partial_sizes(settings()) == [HALF])
        nursery.cancel_scope.cancel()
    assert set(psutil.Process().children()) <= before
    assert find(settings()) is None
    assert engine_bytes(await ensure(settings(), ignore)) == PAYLOAD
    assert [start for _, start in mirror.requests] == [0, HALF]


async def test_two_at_once_share_one_download(settings, mirror):
    mirror.script = ["stall"]
    steps = []
    async with trio.open_nursery() as nursery:
        nursery.start_soon(ensure, settings(), steps.append)
        nursery.start_soon(ensure, settings(), steps.append)
        await until(lambda: any(step.message.startswith("Waiting") for step in steps))
        mirror.go_on.set()
    assert len(mirror.requests) == 1
    assert engine_bytes(find(settings())) == PAYLOAD


async def test_a_half_built_or_damaged_folder_is_built_again(settings):
    folder = Path((await ensure(settings(), ignore)).env["CAMOUFOX_INSTALL_DIR"])
    for lost in (layout.MARKER, layout.CAMOUFOX_EXECUTABLE):
        (folder / lost).unlink()
        (folder / "junk").touch()
        assert engine_bytes(await ensure(settings(), ignore)) == PAYLOAD
        assert not (folder / "junk").exists()


def test_the_worker_and_its_npm_die_with_a_killed_parent(tmp_path):
    fake_node(tmp_path)
    os.mkfifo(tmp_path / "pid")
    program(tmp_path / "npm", f"echo $$ >'{tmp_path}/pid'; exec sleep 60")
    env = {"PIFOX_HOME": tmp_path, "PIFOX_CACHE": tmp_path, "PIFOX_NODE": tmp_path / "node"}
    env |= {"PIFOX_ENGINE": "chromium", "PIFOX_BROWSER": "/bin/sh"}
    parent = subprocess.Popen(
        [sys.executable, "-c", "from pifoxctl.commands.setup import run; run([])"], env=env
    )
    npm = psutil.Process(int((tmp_path / "pid").read_text()))
    parent.kill()
    parent.wait()
    trio.run(until, lambda: not npm.is_running() or npm.status() == psutil.STATUS_ZOMBIE)


async def test_npm_failure_gives_its_cause(settings, tmp_path):
    program(tmp_path / "bin/npm", "echo 'npm error code ENOTFOUND' >&2; exit 1")
    with pytest.raises(ToolError, match=r"\(code ENOTFOUND\).*`pifoxctl setup`"):
        await ensure(settings(CAMOFOX_ENTRY=""), ignore)


async def test_finds_the_newest_node_of_a_version_manager(settings, tmp_path, monkeypatch):
    if any(Path(folder, "node").exists() and _fits(Path(folder, "node")) for folder in layout.USUAL_FOLDERS):
        pytest.skip("This machine's own Node comes first.")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("NVM_DIR", raising=False)
    monkeypatch.setenv("PATH", str(fake_node(tmp_path / "old", "20.20.2").parent))
    for version in ("25.9.0", "26.9.0", "26.100.0", "26.16.0"):
        fake_node(tmp_path / f".nvm/versions/node/v{version}/bin", version)
    install = await ensure(settings(NODE=""), ignore)
    assert install.node == tmp_path / ".nvm/versions/node/v26.100.0/bin/node"
    assert install.env["PATH"].startswith(f"{install.node.parent}:")


def _fits(node):
    version = subprocess.check_output([node, "-p", "process.versions.node"], text=True)
    return int(version.partition(".")[0]) >= pins.NODE


async def test_a_replaced_node_is_checked_again(settings, tmp_path):
    await ensure(settings(), ignore)
    fake_node(tmp_path / "bin", "20.1.0")
    with pytest.raises(ToolError, match=r"PIFOX_NODE .* not Node 26 or later"):
        await ensure(settings(), ignore)


@pytest.mark.parametrize("name", ["NODE", "BROWSER", "CAMOFOX_ENTRY"])
async def test_a_path_that_leads_nowhere_names_its_setting(settings, tmp_path, name):
    with pytest.raises(ToolError, match=f"PIFOX_{name} is"):
        await ensure(settings(**{name: tmp_path / "nothing"}), ignore)


async def test_an_unwritable_cache_is_named(settings):
    with pytest.raises(ToolError, match=r"cannot write to .*PIFOX_CACHE"):
        await ensure(settings(CACHE=f"{__file__}/cache"), ignore)


async def test_another_browser_is_not_taken_for_camoufox(settings):
    with pytest.raises(ToolError, match=r"not Camoufox.*PIFOX_ENGINE"):
        await ensure(settings(BROWSER="/bin/sh"), ignore)


def test_the_daemon_imports_nothing_heavy_for_it():
    code = "import sys, pifoxd.supervisor.setup; print({'rattler', 'asyncio', 'zipfile'} & set(sys.modules))"
    baseline = code.replace("pifoxd.supervisor.setup", "trio")
    outputs = [subprocess.check_output([sys.executable, "-c", text]) for text in (code, baseline)]
    assert outputs[0] == outputs[1]


def test_the_lock_file_pins_by_digest_and_names_no_registry():
    packages = json.loads((layout.MANIFEST / "package-lock.json").read_text())["packages"]
    assert all("integrity" in entry and "resolved" not in entry for name, entry in packages.items() if name)
    assert [entry["version"] for name, entry in packages.items() if name.endswith("/playwright-core")] == [
        "1.59.1"
    ]


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_fills_a_bar_or_writes_few_lines(terminal, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    out = io.StringIO()
    out.isatty = lambda: terminal
    bar = Bar(out)
    for done in range(101):
        bar.show(Progress("Downloading", done * 10**6, 10**8))
    bar.end()
    assert out.getvalue().count("\n") == (1 if terminal else 5)
    assert ("[" + "#" * 15 + "-" * 15 + "]  50%  50/100 MB" in out.getvalue()) == terminal
