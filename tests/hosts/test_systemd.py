"""The units under systemd's own tools. No user manager runs here, so `systemctl` is a stand-in."""

import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from pifoxctl.hosts import UNITS
from tests.rig import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")


@pytest.fixture
def user(new_home, tmp_path):
    """A home whose commands see a private HOME, and a `systemctl` that notes what it is told."""
    home = new_home()
    (tmp_path / "bin").mkdir()
    systemctl = tmp_path / "bin" / "systemctl"
    systemctl.write_text('#!/bin/sh\necho "$*" >> "$HOME/told"\ntest -e "$HOME/managed"\n')
    systemctl.chmod(0o700)
    home.env |= {
        "HOME": str(tmp_path),
        "XDG_CONFIG_HOME": "",
        "PATH": f"{systemctl.parent}:{home.env['PATH']}",
    }
    home.units = tmp_path / ".config/systemd/user"
    return home


def verify(folder, tmp_path):
    command = [
        "systemd-analyze",
        "--user",
        "verify",
        "--recursive-errors=no",
        *(folder / name for name in UNITS),
    ]
    env = {
        "PATH": os.defpath,
        "HOME": str(tmp_path),
        "XDG_RUNTIME_DIR": str(tmp_path),
        "SYSTEMD_LOG_LEVEL": "debug",
    }
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    complaints = [line for line in done.stderr.splitlines() if line.startswith(f"{folder}/pifoxd")]
    assert done.returncode == 0 and not complaints, complaints or done.stderr[-2000:]
    return done.stdout


def test_the_shipped_units_are_valid(tmp_path):
    (tmp_path / ".local/bin").mkdir(parents=True)
    (tmp_path / ".local/bin/pifoxd").symlink_to(sys.executable)
    assert f"ListenStream: {tmp_path}/.pifox/pifoxd.sock" in verify(ROOT / "systemd", tmp_path)


def test_odd_paths_reach_systemd_unchanged(user, tmp_path):
    odd = f"{user.path}/a b%h$X'\"\\é"
    user.env["PIFOX_HOME"] = odd
    done = user.ctl("install", "systemd")
    assert "No systemd user manager" in done.stdout and "config.toml: browser, engine, port" in done.stdout
    understood = verify(user.units, tmp_path)
    assert f"Environment: PIFOX_HOME={odd}\n" in understood
    listens = understood.partition("ListenStream: ")[2].partition("\n")[0]  # shown with C's escapes
    assert listens.encode().decode("unicode_escape").encode("latin-1").decode() == f"{odd}/pifoxd.sock"
    user.env["PIFOX_HOME"] = "/a\nExecStartPre=/bin/false"
    assert user.ctl("install", "systemd").returncode == 2


@pytest.mark.slow
def test_install_and_uninstall(user, tmp_path):
    (tmp_path / "managed").touch()
    user.client()
    (profile := user.path / "profiles" / "pi").mkdir(parents=True)
    assert user.ctl("install", "systemd").returncode == user.ctl("install", "pi").returncode == 0
    assert "--user enable --now pifoxd.socket" in (tmp_path / "told").read_text()
    assert "not running" in user.ctl("status").stdout  # Its lock would have shut systemd's out.

    assert user.ctl("uninstall").stdout.count("Removed") == 4
    assert "--user disable --now pifoxd.socket pifoxd.service" in (tmp_path / "told").read_text()
    assert profile.exists() and not [*user.units.iterdir(), *(tmp_path / ".pi/agent/extensions").iterdir()]

    (theirs := user.units / "pifoxd.service").write_text("[Service]")
    assert "not written by pifoxctl" in user.ctl("install", "systemd").stderr
    user.ctl("uninstall")
    assert list(user.units.iterdir()) == [theirs] and theirs.read_text() == "[Service]"


@pytest.mark.slow
def test_socket_activation(user, node, site, tmp_path):
    # Node is only in a version manager's folder, and the unit's PATH does not have it.
    (tmp_path / ".nvm/versions/node").mkdir(parents=True)
    (tmp_path / ".nvm/versions/node/v22.99.0").symlink_to(node.parent.parent)
    user.env["PATH"] = f"{tmp_path / 'bin'}:{os.defpath}"
    config = {key: user.env.pop(f"PIFOX_{key.upper()}") for key in ("engine", "browser", "port")}
    (user.path / "config.toml").write_text("".join(f"{key} = '{value}'\n" for key, value in config.items()))
    user.ctl("install", "systemd")
    unit = [line.partition("=") for line in (user.units / "pifoxd.service").read_text().splitlines()]
    variables = [shlex.split(value)[0] for key, _, value in unit if key == "Environment"]
    variables += [
        f"HOME={tmp_path}",
        f"NOTIFY_SOCKET={user.path}/notify",
        "WATCHDOG_USEC=400000",
        "JOURNAL_STREAM=1:1",
    ]
    [start] = [shlex.split(value.removeprefix(":")) for key, _, value in unit if key == "ExecStart"]
    command = [
        shutil.which("systemd-socket-activate"),
        "-l",
        user.socket,
        *(f"-E{v}" for v in variables),
        *start,
    ]

    def hear(words):
        while words not in (said := notify.recv(4096).decode()):
            pass
        return said

    with (
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify,
        subprocess.Popen(command, env={}, stderr=subprocess.PIPE, text=True) as service,
    ):
        try:
            notify.bind(f"{user.path}/notify")
            notify.settimeout(30)
            assert "Listening on" in service.stderr.readline()  # The socket exists a moment before that.
            with user.client() as client:
                assert client.status()["daemon"]["pid"] == service.pid
                assert "STATUS=Browser stopped" in hear("READY=1")
                assert "Hello" in client.call("camofox_create_tab", url=site.page("Hello")).text
                assert "WATCHDOG=1" in hear("Browser running")
                server = user.tree()[0]
                assert not {"NOTIFY_SOCKET", "LISTEN_FDS"} & server.environ().keys()
                assert str(user.socket) not in [one.laddr for one in server.net_connections("unix")]

                with (user.path / "config.toml").open("a") as file:
                    file.write("linger_ms = 1")
                service.send_signal(signal.SIGHUP)
            hear("STOPPING=1")
            assert service.wait(20) == 0
        finally:
            service.terminate()
        assert "<6>level=info event=reloaded changed=linger_ms" in service.stderr.read()
    assert user.socket.is_socket() and not psutil.pid_exists(server.pid)


def test_a_daemon_started_by_hand_leaves_systemds_socket_alone(new_home):
    home = new_home()
    with socket.create_server(str(home.socket), family=socket.AF_UNIX):
        before = home.socket.stat().st_ino
        done = subprocess.run([sys.executable, "-m", "pifoxd"], env=home.env, capture_output=True, timeout=30)
        assert done.returncode == 3 and home.socket.stat().st_ino == before


def test_a_bad_config_reaches_the_client_and_the_service_stays(new_home):
    home = new_home()
    (home.path / "config.toml").write_text("linger_ms = 'soon'")
    variables = [f"-E{name}={value}" for name, value in home.env.items()]
    command = [
        "systemd-socket-activate",
        "-l",
        home.socket,
        *variables,
        sys.executable,
        "-m",
        "pifoxd",
        "--on-demand",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        try:
            assert "Listening on" in service.stderr.readline()
            for _ in range(3):
                refused = home.ctl("tabs")
                assert refused.returncode == 3 and "config.toml: linger_ms" in refused.stderr
            (home.path / "config.toml").unlink()
            assert home.status()["daemon"]["pid"] == service.pid
        finally:
            service.terminate()
