"""When the server starts and stops, and what it leaves behind."""

import socket
import threading
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from tests.rig import Tab, Wire, alive, wait_for


def state(client):
    return client.status()["server"]["state"]


def test_lazy_shared_start_with_safe_defaults_and_a_clean_stop(new_home, backend, site, fails):
    home = new_home(backend)
    home.env |= {"KAGI_TOKEN": "private", "HTTP_PROXY": "http://127.0.0.1:1"}
    clients = [home.client() for _ in range(5)]
    clients[0].call("camofox_list_tabs")
    with fails("no_such_tab"):
        clients[0].call("camofox_snapshot")
    assert state(clients[0]) == "stopped"

    url = site.page("Hello")
    threads = [threading.Thread(target=Tab, args=(client, url + "?token=hush")) for client in clients]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert site.count(url) == 5
    assert len(home.daemon().children()) == 1

    tree = home.tree()
    env = tree[0].environ()
    assert (env["CAMOFOX_CRASH_REPORT_ENABLED"], "KAGI_TOKEN" in env) == ("false", False)
    assert Path(env["TMPDIR"]).stat().st_mode & 0o777 == 0o700
    assert {one.laddr.ip for one in tree[0].net_connections() if one.status == "LISTEN"} == {"127.0.0.1"}
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            home.status()["server"]["url"] + "/tabs"
        )

    assert clients[0].request("pifox/stop")["server"]["state"] == "stopped"
    assert not any(map(alive, tree))
    assert not Path(env["TMPDIR"]).exists()
    assert not any("hush" in log.read_text() for log in home.path.glob("*.log"))


@pytest.mark.slow
def test_idle_stop_waits_for_every_session_and_call(new_home, site):
    home = new_home(idle_shutdown_ms=500)
    named, (held, release) = home.client("named"), site.held("Slow")
    with Wire(home) as busy:
        busy.start("camofox_create_tab", url=held)
        wait_for(lambda: site.count(held))
        server = home.tree()[0]
        tab = Tab(named, site.page("<button>Kept</button>"))
        wait_for(
            lambda: (
                not any(
                    one["open"]
                    for session in named.status()["sessions"]
                    for one in session["tabs"]
                    if one["tabId"] == tab.id
                )
            )
        )
        assert alive(server)
        release.set()
        busy.read()
    wait_for(lambda: state(named) == "stopped")  # so polling status is no activity
    assert named.status()["server"]["lastExit"]["reason"] == "idle"
    assert "reopened" in tab.snapshot()
    assert 'button "Kept"' in tab.text


@pytest.mark.slow
def test_server_and_daemon_leave_after_the_last_session(new_home, backend, site):
    home = new_home(backend, linger_ms=300)
    with home.client() as client:
        Tab(client, site.page(""))
        processes = [home.daemon(), *home.tree()]
        assert client.status()["server"]["stopsIn"] > 500
    wait_for(lambda: not any(map(alive, processes)))
    assert not home.socket.exists()


@pytest.mark.slow
def test_keep_alive_shutdown_and_a_taken_port(new_home, site):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        port = squatter.getsockname()[1]
        home = new_home(keep_alive=1, linger_ms=0, idle_shutdown_ms=0, port=port)
        threading.Thread(target=lambda: squatter.accept()[0].close(), daemon=True).start()
        with home.client() as passing:
            Tab(passing, site.page(""))
    one, two = home.client("one"), home.client("two")
    time.sleep(0.4)
    assert state(one) == "running"
    assert f":{port}" not in one.status()["server"]["url"]

    Tab(one, site.page(""))
    kept = Tab(two, site.page(""))
    assert one.call("pifox_shutdown").data == {"stopped": False, "remaining": ["two"]}
    assert one.call("camofox_list_tabs").data["tabs"] == []
    assert "reopened" not in kept.snapshot()
    assert two.call("pifox_shutdown").data["stopped"]
    assert state(one) == "stopped"


def test_failed_starts_back_off_and_name_the_cause(new_home, site, tmp_path, fails):
    broken = tmp_path / "browser"
    broken.write_text("#!/bin/sh\necho 'error while loading shared libraries: libgone.so' >&2\nexit 127\n")
    broken.chmod(0o755)
    client = new_home(browser=broken).client()
    for _ in range(2):
        with fails("unavailable", "libgone.so", "pifoxctl doctor"):
            Tab(client, site.page(""))
    wait_for(lambda: state(client) == "backoff")
    assert "libgone.so" in client.status()["server"]["error"]
    assert client.call("camofox_list_tabs").data["tabs"] == []


@pytest.mark.slow
def test_two_homes_leave_each_other_alone(new_home, client, shared_home, site):
    tab = Tab(client, site.page("<script>kept = 1</script>"))
    other = new_home(port=shared_home.env["PIFOX_PORT"]).client()
    Tab(other, site.page(""))
    assert not other.status()["server"]["adopted"]
    other.request("pifox/stop")
    assert tab.js("kept") == 1


def test_reload_keeps_clients_and_refuses_a_bad_file(new_home):
    home = new_home()
    client = home.client()
    config = home.path / "config.toml"
    config.write_text("idle_shutdown_ms = 1234\n")
    assert client.request("pifox/reload")["changed"] == ["idle_shutdown_ms"]
    config.write_text("idle_shutdown = 5\n")
    refused = home.ctl("reload")
    assert (refused.returncode != 0, "idle_shutdown_ms" in refused.stderr) == (True, True)
    values = {one["key"]: one["value"] for one in client.request("pifox/config")["settings"]}
    assert values["idle_shutdown_ms"] == 1234


def test_connections_past_the_limit_are_refused(new_home):
    home = new_home()
    client = home.client()
    wires = [Wire(home) for _ in range(1024)]
    try:
        assert wires[-1].read()["error"]["data"]["code"] == "limit"
        assert client.status()["daemon"]["pid"]
    finally:
        [wire.close() for wire in wires]


def test_a_node_that_was_started_ahead_serves_or_leaves(new_home, site):
    unused, used = new_home("chromium"), new_home("chromium")
    unused.client(for_browser=True)
    [waiting] = unused.daemon().children()
    client = used.client(for_browser=True)
    [node] = used.daemon().children()
    client.request("pifox/prepare")
    wait_for(lambda: client.status()["server"]["state"] == "running")
    assert client.status()["server"]["pid"] == node.pid and "Awake" in Tab(client, site.page("Awake")).text
    wait_for(lambda: not alive(waiting))
    assert unused.status()["server"]["state"] == "stopped"
