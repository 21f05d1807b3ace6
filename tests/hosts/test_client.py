"""The Python client, and how clients find, start and lose the daemon."""

import json
import os
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from pifoxctl import Client, NotRunning, PifoxError, ToolFailed
from pifoxctl.halt import halt
from tests.hosts.rig import AWKWARD, AWKWARD_JS, CTL
from tests.rig import alive, wait_for


@pytest.fixture
def scripted(new_home):
    """A stand-in for faults that no daemon of this version has. None, as an answer, hangs up."""
    home, methods = new_home(), []
    listener = socket.create_server(str(home.socket), family=socket.AF_UNIX)

    def serve(connections):
        for answers in connections:
            with listener.accept()[0] as peer, peer.makefile("rb") as lines:
                for answer in answers:
                    request = json.loads(lines.readline())
                    methods.append(request["method"])
                    if answer is not None:
                        peer.sendall(json.dumps({"id": request["id"], "result": answer}).encode() + b"\n")

    def start(*connections):
        threading.Thread(target=serve, args=(connections,), daemon=True).start()
        return home, methods

    with listener:
        yield start


ATTACHED = {"session": "s", "profile": "pi", "version": "0.1.0", "protocol": 1}


def test_results_and_errors(home, site, tmp_path):
    with home.client(cwd=tmp_path) as client:
        opened = client.call("camofox_create_tab", url=site.page("<h1>Hello</h1>"))
        assert "Hello" in opened.text and opened.data["tabId"] in opened.text
        assert client.call("camofox_screenshot", savePath=tmp_path / "a.png").images == [
            (tmp_path / "a.png").read_bytes()
        ]
        assert client.call("camofox_evaluate", expression=AWKWARD_JS).data["result"] == AWKWARD
        with pytest.raises(ToolFailed, match="stale_ref") as failed:
            client.call("camofox_click", ref="e999")
        assert failed.value.data["error"]["code"] == "stale_ref"
        for expression, words in [("\ud83d", "UTF-8"), (float("nan"), "JSON"), ("x" * (33 << 20), "32 MB")]:
            with pytest.raises(PifoxError, match=words):
                client.call("camofox_evaluate", expression=expression)
        with ThreadPoolExecutor(4) as pool:
            sums = pool.map(
                lambda n: client.call("camofox_evaluate", expression=f"{n}+1").data["result"], range(8)
            )
        assert list(sums) == list(range(1, 9))
    with pytest.raises(ValueError, match="closed"):
        client.status()


@pytest.mark.slow
def test_ten_first_calls_share_one_daemon_and_one_server(new_home, site):
    home, url = new_home(), site.page("Hello")
    commands = [[*CTL, "open", url, "--session", f"s{n}"] for n in range(10)]
    callers = [subprocess.Popen(command, env=home.env, stdout=subprocess.PIPE) for command in commands]
    assert all(b"Hello" in caller.communicate()[0] for caller in callers)
    assert len(home.status()["sessions"]) == 10
    assert (home.path / "pifoxd.log").read_text().count("daemon ready") == 1
    assert len(home.daemon().children()) == 1


def test_the_first_call_keeps_none_of_the_callers_pipes(new_home):
    home = new_home()
    read, write = os.pipe()
    command = "import pifoxctl; print(pifoxctl.Client().status()['daemon']['pid'])"
    done = subprocess.run(
        [CTL[0], "-c", command], env=home.env, capture_output=True, pass_fds=[write], timeout=30
    )
    os.close(write)
    with open(read, "rb") as pipe:
        assert pipe.read() == b""
    daemon = psutil.Process(int(done.stdout))
    assert alive(daemon) and os.getsid(daemon.pid) == daemon.pid


def test_a_killed_daemons_socket_is_replaced_and_the_session_joined_again(new_home):
    home = new_home()
    client = home.client("mine", profile="work")
    daemon = home.daemon()
    daemon.kill()
    wait_for(lambda: not psutil.pid_exists(daemon.pid))
    assert home.socket.is_socket()
    with pytest.raises(NotRunning):
        home.client(start=False)
    [session] = client.call("pifox_status").data["sessions"]
    assert (session["name"], session["profile"]) == ("mine", "work")


def test_a_daemon_that_cannot_start_says_why(new_home):
    home = new_home()
    with pytest.raises(PifoxError, match="PIFOX_SOCKET"):
        home.client(socket=home.path / ("x" * 120))
    (home.path / "file").touch()
    with pytest.raises(PifoxError, match=r"cannot start.*file"):
        Client(env=home.env | {"PIFOX_HOME": str(home.path / "file"), "PIFOX_SOCKET": str(home.socket)})
    (home.path / "config.toml").write_text("prot = 1")
    with pytest.raises(PifoxError, match="Did you mean 'port'"):
        home.client()


def test_only_the_attach_is_ever_sent_twice(scripted):
    home, methods = scripted([None], [ATTACHED, None], [ATTACHED, {}])
    client = home.client()
    with pytest.raises(ToolFailed, match="outcome_unknown"):
        client.call("camofox_click", ref="e1")
    client.request("ping")
    assert methods == ["pifox/attach", "pifox/attach", "tools/call", "pifox/attach", "ping"]
    assert not (home.path / "pifoxd.sock.lock").exists()  # Someone listened, so none was started.


def test_another_protocol_gets_a_clear_message_and_no_restart(scripted):
    home, methods = scripted([ATTACHED | {"version": "9.0.0", "protocol": 9}])
    done = home.ctl("tabs")
    assert done.returncode == 3 and "9.0.0" in done.stderr and "pifoxctl daemon stop" in done.stderr
    assert methods == ["pifox/attach"]


def test_halt_ends_a_frozen_daemon_and_no_other_process(new_home):
    home = new_home()
    daemon = home.daemon()
    daemon.suspend()
    assert halt(str(home.socket), patience=0.3)
    wait_for(lambda: not alive(daemon))
    with subprocess.Popen(["sleep", "60"]) as other:
        (home.path / "pifoxd.sock.lock").write_text(str(other.pid))
        found, ended = halt(str(home.socket)), other.poll()
        other.kill()
    assert not found and ended is None
