"""exec_command and write_stdin, on real processes."""

import os
import re
import secrets
import stat
import subprocess
import sys
import urllib.request
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pifoxctl import Client, PifoxError
from pifoxd.toolkit.shell.output import Output
from tests.rig import Wire, alive, wait_for

# It leaves its group, its session, its parent and its environment, as a database does, and ignores a polite signal.
DETACHED = """(setsid env -i sh -c 'trap "" TERM HUP; echo $$ > pid; while :; do sleep 1; done' >/dev/null 2>&1 &); sleep 600"""


def run(client, cmd, **arguments):
    return client.call("exec_command", cmd=cmd, login=False, **arguments)


def start(client, cmd, **arguments):
    return run(client, cmd, yield_time_ms=0, **arguments).data["session_id"]


def read_until(client, number, word, chars=""):
    said = client.call("write_stdin", session_id=number, chars=chars).data["output"]
    for _ in range(20):
        if word in said:
            return said
        said += client.call("write_stdin", session_id=number).data["output"]
    raise AssertionError(said)


def detached(client, folder):
    start(client, DETACHED)
    return psutil.Process(int(wait_for(lambda: (folder / "pid").exists() and (folder / "pid").read_text())))


def test_a_result_is_as_codex_gives_it(client):
    result = run(client, "echo out; echo err >&2; cat; exit 3", justification="ignored")
    lines = r"Chunk ID: \w+\nWall time: \d+\.\d{4} seconds\n"
    lines += r"Process exited with code 3\nOriginal token count: 2\nOutput:\nout\nerr\n"
    assert re.fullmatch(lines, result.text)
    assert (result.data["exit_code"], result.data["output"]) == (
        3,
        "out\nerr\n",
    ) and "session_id" not in result.data
    assert run(client, "kill -9 $$").data["exit_code"] == 137
    assert run(client, "yes | head -1").data["output"] == "y\n"


def test_it_has_the_callers_folder_environment_and_umask(home, tmp_path, fails):
    (tmp_path / "a b").mkdir()
    before = os.umask(0o027)
    try:
        client = Client(env=home.env | {"MINE": "é $x"}, cwd=tmp_path)
    finally:
        os.umask(before)
    with client:
        said = run(client, 'pwd; echo "$MINE $TERM $PAGER"; umask', workdir="a b").data["output"]
        assert said == f"{tmp_path}/a b\né $x dumb cat\n0027\n"
        with fails("invalid_arguments", "no folder"):
            run(client, "true", workdir="missing")
        with fails("invalid_arguments", "no shell"):
            run(client, "true", shell="no-such-shell")


def test_a_client_without_an_environment_gets_nothing_of_the_starters(home):
    with Wire(home) as wire:
        wire.send("pifox/attach", cwd="/tmp", settings={"PIFOX_TOOLKIT": "shell"})
        wire.read()
        wire.start("exec_command", cmd="env", login=False)
        said = wire.read()["result"]["structuredContent"]["output"]
    assert "PATH=" in said and "PIFOX_" not in said


def test_a_terminal_takes_input_and_control_keys(client, fails):
    number = start(client, f"{sys.executable} -q", tty=True)
    assert "\r" not in read_until(
        client, number, "42 é 80", "import os; print(6 * 7, 'é', os.get_terminal_size()[0])\n"
    )
    read_until(client, number, "asleep", "import time; print('as' + 'leep'); time.sleep(600)\n")
    with fails("limit", "nothing was sent"):
        client.call("write_stdin", session_id=number, chars="x" * 5000 + "\n")
    read_until(client, number, ">>>", "\x03")
    assert (
        client.call("write_stdin", session_id=number, chars="exit(4)\n", yield_time_ms=30000).data[
            "exit_code"
        ]
        == 4
    )
    assert "already ended" in client.call("write_stdin", session_id=number, chars="\x03").text


def test_without_a_terminal_only_an_interrupt_gets_in(client, fails):
    number = start(client, "sleep 600")
    with fails("invalid_arguments", "tty=true"):
        client.call("write_stdin", session_id=number, chars="y\n")
    assert (
        client.call("write_stdin", session_id=number, chars="\x03", yield_time_ms=30000).data["exit_code"]
        == 130
    )


def test_long_output_loses_its_middle_and_is_whole_in_a_private_file(client):
    result = run(client, "seq 300000")
    assert (
        len(result.text.encode()) < 41_000
        and "\n1\n2\n" in result.text
        and result.text.endswith("\n300000\n")
    )
    assert "tokens truncated" in result.text
    path = Path(result.data["output_path"])
    assert path.read_text().split() == list(map(str, range(1, 300001)))
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@given(st.text(max_size=60), st.lists(st.integers(0, 240), max_size=8))
def test_output_is_the_same_however_it_is_split(tmp_path_factory, text, cuts):
    output, data = Output(tmp_path_factory.getbasetemp() / secrets.token_hex(8)), text.encode()
    edges, said = [0, *sorted(cuts), len(data) + 240], ""
    for at, end in enumerate(edges[1:]):
        output.add(data[edges[at] : end])
        said += output.take(is_last=end == edges[-1] and at == len(cuts)).within(1000)[0]
    output.close()
    assert said == text and output.path.read_bytes() == data


def test_a_server_names_its_address_and_outlives_its_connection(home, tmp_path, fails):
    (tmp_path / "hello").write_text("served")
    serve = (
        f"{sys.executable} -u -m http.server 0 --bind 127.0.0.1 > log & until [ -s log ]; do sleep 0.05; done"
    )
    with home.client("server", cwd=tmp_path) as client:
        result = run(client, serve, yield_time_ms=30000)
    [address], number = result.data["listening"], result.data["session_id"]
    assert f"Listening on {address}" in result.text and "Still running in the background" in result.text
    assert f"command {number}, pid" in home.ctl("status").stdout
    with home.client("another") as other, fails("not_found"):
        other.call("write_stdin", session_id=number, chars="\x03")
    with home.client("server") as client:
        assert (
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{address}/hello").read()
            == b"served"
        )
        client.request("pifox/release")
    wait_for(lambda: "server" not in [one["name"] for one in home.status()["sessions"]])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps hold of a process that detaches")
@pytest.mark.parametrize("end", ["leaving", "revoke", "kill", "switching off"])
def test_nothing_is_left_after(end, new_home, tmp_path, fails):
    home = new_home("chromium")
    (home.path / "config.toml").write_text('toolkit = ["shell"]')
    client = home.client(cwd=tmp_path)
    process, daemon = detached(client, tmp_path), home.daemon()
    tree = daemon.children(recursive=True)
    assert process in tree
    if end == "leaving":
        client.close()
    elif end == "revoke":
        client.request("pifox/revoke")
        with fails("locked"):
            run(client, "true")
    elif end == "kill":
        daemon.kill()
    else:
        (home.path / "config.toml").write_text("")
        client.request("pifox/reload")
    wait_for(lambda: not any(map(alive, tree)))


def test_a_cancelled_call_ends_its_command_and_a_cut_one_is_told_of(home, tmp_path):
    def running():
        return [
            one
            for session in home.status()["sessions"]
            if session["name"] == "cut"
            for one in session["running"]
        ]

    with Wire(home) as wire:
        wire.send("pifox/attach", session="cut", cwd=str(tmp_path), settings={"PIFOX_TOOLKIT": "shell"})
        wire.read()
        call = wire.start("exec_command", cmd="sleep 600", yield_time_ms=30000)
        wait_for(running)
        wire.cancel(call)
        wait_for(lambda: not running())
        wire.start("exec_command", cmd="sleep 601", yield_time_ms=30000)
        [command] = wait_for(running)
    with home.client("cut") as client:
        wait_for(lambda: f'"sleep 601", as session ID {command["id"]}' in run(client, "true").text)
        assert len(running()) == 1
        client.request("pifox/release")


def test_a_command_keeps_the_daemon_through_idleness_a_lock_and_a_newer_client(new_home, tmp_path):
    home = new_home("chromium", toolkit="shell", idle_shutdown_ms=1, locked_profiles="*")
    with home.client("kept", cwd=tmp_path) as client:
        number, daemon = start(client, "sleep 4; echo late"), home.daemon()
    wait_for(lambda: not daemon.children())
    with Wire(home) as wire:
        wire.send("pifox/attach", version="99.0.0")
        assert wire.read()["result"]
    with home.client("kept") as client:
        assert client.call("write_stdin", session_id=number).data["output"] == "late\n"
    wait_for(lambda: not alive(daemon))


def test_a_part_is_off_until_listed_and_a_client_cannot_list_it_for_itself(new_home):
    home = new_home("chromium", toolkit="patch")
    listed = lambda client: {tool["name"] for tool in client.request("tools/list")["tools"]}  # noqa: E731
    assert "apply_patch" in listed(home.client()) and "exec_command" not in listed(home.client())
    for variable in "", "shell":
        with Client(env=home.env | {"PIFOX_TOOLKIT": variable}) as client:
            assert not {"apply_patch", "exec_command"} & listed(client)
            for name, arguments in (
                ("exec_command", {"cmd": "true"}),
                ("pifox_call", {"tool": "exec_command"}),
            ):
                with pytest.raises(PifoxError, match="exec_command is off"):
                    client.call(name, **arguments)
    home.env["PIFOX_TOOLKIT"] = "Patch, shell"
    assert (
        "Toolkit  patch\n         shell cannot work: the running daemon lacks it" in home.ctl("status").stdout
    )


def test_the_daemon_imports_nothing_of_a_toolkit_that_is_off():
    code = "import sys, pifoxd.app; pifoxd.tools.catalog(); print([m for m in sys.modules if 'toolkit' in m or '.parts' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
