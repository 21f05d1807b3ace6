"""JSON-RPC to the letter, on a real daemon."""

import json
import os
import socket
import subprocess
import sys

import pytest

from tests.rig import Tab, Wire, wait_for

PING = {"jsonrpc": "2.0", "id": "after", "method": "ping"}


@pytest.fixture
def wire(shared_home, client):
    with Wire(shared_home) as wire:
        yield wire


@pytest.mark.parametrize(
    ("line", "code", "request_id"),
    [
        (b"{nope", -32700, None),
        (b'"\xff"', -32700, None),
        (b"[]", -32600, None),
        (b"1", -32600, None),
        (b'{"id":1,"method":"ping"}', -32600, 1),
        (b'{"jsonrpc":"2.0","id":{},"method":"ping"}', -32600, None),
        (b'{"jsonrpc":"2.0","id":1,"method":"ping","params":3}', -32600, 1),
        (b'{"jsonrpc":"2.0","id":null,"method":"nothing"}', -32601, None),
        (b'{"jsonrpc":"2.0","id":"\\ud83d","method":"nothing"}', -32601, "\ufffd"),
        (b'{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{}}', -32602, 2),
        (b'{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"no"}}', -32602, 2),
        (b'{"jsonrpc":"2.0","id":3,"method":"ping","params":' + b"[" * 101 + b"]" * 101 + b"}", -32600, 3),
        pytest.param(b"[" * 1_000_000, -32600, None, id="deep"),
        pytest.param(b" " * (33 << 20), -32600, None, id="large"),
    ],
)
def test_a_bad_message_gets_its_error_and_the_connection_goes_on(wire, line, code, request_id):
    wire.write(line)
    reply = wire.read()
    assert (reply["error"]["code"], reply["id"]) == (code, request_id)
    wire.write(PING)
    assert wire.read() == {"jsonrpc": "2.0", "id": "after", "result": {}}


def test_batches_and_notifications(wire):
    notification = {"jsonrpc": "2.0", "method": "nothing"}
    wire.write([notification, notification])
    wire.write([PING, notification, 7, PING | {"id": 0}])
    assert [(one["id"], "result" in one) for one in wire.read()] == [
        ("after", True),
        (None, False),
        (0, True),
    ]


def test_a_client_that_stops_writing_gets_its_answer(wire, site):
    wire.start("camofox_create_tab", url=site.page("Late", delay=0.3))
    wire.socket.shutdown(socket.SHUT_WR)
    assert "Late" in wire.read()["result"]["content"][0]["text"]


def test_calls_on_one_tab_run_in_order_and_others_beside_them(wire, site):
    wire.start("camofox_create_tab", url=site.page("<script>log = []</script>"))
    wire.read()
    held, release = site.held()
    first = wire.start("camofox_evaluate", expression=f"await fetch('{held}'); log.push(0)")
    for n in range(1, 30):
        wire.start("camofox_evaluate", expression=f"log.push({n}), log")
    quick = wire.start("pifox_status")
    assert wire.read()["id"] == quick
    release.set()
    replies = [wire.read() for _ in range(30)]
    assert replies[0]["id"] == first
    assert replies[-1]["result"]["structuredContent"]["result"] == list(range(30))


@pytest.mark.parametrize("stuck", ["script", "navigation"])
def test_cancelling_frees_the_tab(wire, site, stuck):
    wire.start("camofox_create_tab", url=site.page("Here"))
    wire.read()
    url = site.serve("", delay=100)
    if stuck == "script":
        number = wire.start("camofox_evaluate", expression=f"fetch('{url}')")
    else:
        number = wire.start("camofox_navigate", url=url)
    wait_for(lambda: site.count(url))
    wire.cancel(number)
    look = wire.start("camofox_snapshot", screenshot=False)
    reply = wire.read()
    assert reply["id"] == look
    assert '"Here"' in reply["result"]["content"][0]["text"]


def test_too_many_calls_are_refused(wire, site):
    wire.start("camofox_create_tab", url=site.page(""))
    wire.read()
    for _ in range(129):
        last = wire.start("camofox_evaluate", expression="new Promise(() => {})")
    reply = wire.read()
    assert (reply["id"], reply["error"]["data"]["code"]) == (last, "limit")


def test_a_client_that_reads_nothing_cannot_grow_the_daemon(shared_home, client, wire):
    daemon = shared_home.daemon()
    before = daemon.memory_info().rss
    wire.socket.settimeout(1)
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "pifox/tools"}).encode() + b"\n"
    with pytest.raises(TimeoutError):
        wire.socket.sendall(request * 100_000)
    assert daemon.memory_info().rss - before < 8 << 20
    assert client.status()["daemon"]["pid"] == daemon.pid


def test_sessions_see_only_their_own_tabs(shared_home, client, site, fails):
    mine = Tab(client, site.page("", title="Mine"))
    with shared_home.client() as other:
        theirs = Tab(other, site.page("", title="Theirs"))
        for name in theirs.id, "Theirs":
            with fails("no_such_tab"):
                client.call("camofox_close_tab", tabId=name)
        assert [tab["tabId"] for tab in client.call("camofox_list_tabs").data["tabs"]] == [mine.id]
        assert "Theirs" not in str(client.call("pifox_status").raw)
    wait_for(lambda: theirs.id not in str(client.status()))


def test_only_the_owner_may_connect(shared_home, client):
    assert shared_home.path.stat().st_mode & 0o777 == 0o700
    assert shared_home.socket.stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
def test_another_user_is_refused_even_if_the_mode_lets_them_in(new_home):
    home = new_home()
    home.client()
    home.path.chmod(0o755)
    home.socket.chmod(0o666)
    code = (
        "import os, socket, sys; s = socket.socket(socket.AF_UNIX); os.setuid(54321); s.connect(sys.argv[1]);"
        "sys.stdout.write(repr(s.recv(100)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, home.socket], timeout=10) == b"b''"


def test_one_daemon_to_a_socket(shared_home, client):
    second = subprocess.run(
        [sys.executable, "-m", "pifoxd"], env=shared_home.env, capture_output=True, text=True, timeout=20
    )
    assert (second.returncode, "another daemon" in second.stderr) == (3, True)
    assert shared_home.socket.exists()
