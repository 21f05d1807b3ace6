"""`pifoxctl mcp` under the official clients, in both revisions, and under hosts that misbehave."""

import fcntl
import json
import subprocess
import sys
import termios
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from pifoxd.tools import catalog, relay
from tests.hosts.rig import AWKWARD, AWKWARD_JS, CTL, sessions
from tests.rig import alive, wait_for

DEFAULT = [*catalog()["default"], "pifox_call"]
EXTRA = next((tool for tool in catalog()["tools"] if tool["name"] not in DEFAULT), None)
REVISIONS = pytest.mark.parametrize(("mode", "revision"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
STATELESS = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}


class Host:
    def __init__(self, home, options):
        self.bridge = subprocess.Popen(
            [*CTL, "mcp", *options], env=home.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def send(self, number, method, **params):
        message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
        self.bridge.stdin.write(json.dumps(message).encode() + b"\n")
        self.bridge.stdin.flush()

    def read(self):
        return json.loads(self.bridge.stdout.readline())

    def ask(self, method, **params):
        self.send(0, method, **params)
        return self.read()

    def call(self, tool, **arguments):
        return self.ask("tools/call", name=tool, arguments=arguments)["result"]


@pytest.fixture
def new_host():
    with ExitStack() as stack:

        def make(home, *options):
            host = Host(home, options)
            stack.enter_context(host.bridge)
            return host

        yield make


@REVISIONS
async def test_python_client(home, site, mode, revision):
    import trio
    from mcp import Client, StdioServerParameters

    server = StdioServerParameters(command=CTL[0], args=[*CTL[1:], "mcp"], env=home.env)
    async with Client(server, mode=mode) as client:
        assert (client.protocol_version, client.server_info.name) == (revision, "pifox")
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert list(tools) == DEFAULT
        assert tools["camofox_snapshot"].annotations.read_only_hint
        assert tools["camofox_click"].annotations.destructive_hint

        page = await client.call_tool("camofox_create_tab", {"url": site.page("<button>Save</button>")})
        assert 'button "Save"' in page.content[0].text
        assert (page.structured_content, tools["camofox_click"].output_schema) == (None, None)
        failed = await client.call_tool("camofox_click", {"ref": "e999"})
        assert failed.is_error and failed.content[0].text.startswith("stale_ref: ")

        found = await client.call_tool("pifox_tools", {"group": "viewport"})
        assert "camofox_viewport {tabId?: string, width: integer" in found.content[0].text
        for arguments in {"width": 400, "height": 500}, '{"width": 400, "height": 500}':
            resized = await client.call_tool(
                "pifox_call", {"tool": "camofox_viewport", "arguments": arguments}
            )
            assert "is 400x500" in resized.content[0].text
        assert (await client.call_tool("pifox_call", {"tool": "pifox_call"})).is_error
        assert [tool.name for tool in (await client.list_tools()).tools] == DEFAULT

        if mode == "auto":
            with trio.CancelScope() as scope:

                async def give_up(*_):
                    scope.cancel()

                steps = [{"action": "wait", "text": "never", "timeout": 60000}]
                await client.call_tool("camofox_act", {"steps": steps}, progress_callback=give_up)
            assert scope.cancelled_caught
            with trio.fail_after(20):  # It would wait behind a call that was still running.
                assert not (await client.call_tool("camofox_close_tab", {})).is_error


@REVISIONS
def test_typescript_client(home, site, node, modules, mode, revision):
    url = site.page("<button>Save</button>")
    job = {
        "command": [*CTL, "mcp", "--structured", "--tools", EXTRA["group"]],
        "mode": mode,
        "url": url,
        "expression": AWKWARD_JS,
    }
    script = Path(__file__).with_name("mcp-client.mjs").read_text()
    command = [node, "--input-type=module", "--eval", script, json.dumps(job)]
    seen = json.loads(subprocess.check_output(command, cwd=modules.parent, env=home.env, timeout=60))
    assert (seen["revision"], {*seen["tools"]}) == (revision, {*DEFAULT, EXTRA["name"]})
    assert 'button "Save"' in seen["page"] and seen["blocks"] == ["text", "image"]
    assert seen["value"] == AWKWARD and seen["failed"] is True


def test_schemas_are_flat():
    def check(schema):
        assert schema.keys() <= {"type", "description", "properties", "required", "items", "enum", "default"}
        assert schema["type"] != "array" or "items" in schema
        assert isinstance(schema["type"], str)
        for part in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
            assert part["type"] != "object" or part["properties"]
            check(part)

    for tool in *catalog()["tools"], relay.DESCRIPTION:
        assert tool["inputSchema"]["type"] == "object"
        check(tool["inputSchema"])


@pytest.mark.parametrize(("name", "kept"), [("codex-mcp-client", 40_000), ("pi", 20_000)])
@pytest.mark.slow
def test_a_long_result_fits_what_its_host_keeps(home, new_host, site, name, kept):
    host = new_host(home)
    host.ask("initialize", clientInfo={"name": name})
    [block] = host.call("web_fetch", url=f"{site.url}/library/stdtypes.html")["content"]
    assert kept * 0.7 < len(block["text"].encode()) < kept
    assert "repeat this call with offset=" in block["text"]


def test_structured_data_is_bounded_and_none_is_lost(home, new_host, site):
    host = new_host(home, "--structured")
    host.call("camofox_create_tab", url=site.page(""))
    result = host.call("camofox_evaluate", expression="'x'.repeat(3e6)")
    assert len(json.dumps(result)) < 200_000
    assert json.loads(Path(result["structuredContent"]["dataPath"]).read_text())["result"] == "x" * 3_000_000


def test_an_unknown_group_is_named(home, new_host):
    assert (
        "no group of tools 'netwrk'"
        in new_host(home, "--tools", "netwrk").ask("initialize")["error"]["message"]
    )


def test_a_stateless_host_hears_only_what_it_asked_for(home, new_host):
    host = new_host(home)
    refused = host.ask("tools/list", _meta={"io.modelcontextprotocol/protocolVersion": "2999-01-01"})["error"]
    assert refused["code"] == -32022 and "2026-07-28" in refused["data"]["supported"]
    host.send("quiet", "subscriptions/listen", notifications={"promptsListChanged": True}, _meta=STATELESS)
    assert host.read()["params"]["notifications"] == {}
    answer = host.ask("tools/call", name="pifox_tools", arguments={"group": EXTRA["group"]}, _meta=STATELESS)
    assert answer["result"]["resultType"] == "complete"
    assert host.ask("tools/list", _meta=STATELESS)["result"]["ttlMs"] == 0


def test_closing_stdin_ends_the_bridge_its_call_and_its_tabs(home, new_host, site):
    host = new_host(home, "--structured")
    host.ask("initialize", clientInfo={"name": "closing"})
    host.call("camofox_create_tab", url=site.page("Hello"))
    assert (
        host.call("camofox_evaluate", expression='"\ud83d|\u2028"')["structuredContent"]["result"]
        == "\ufffd|\u2028"
    )
    host.send(1, "tools/call", name="camofox_act", arguments={"steps": [{"action": "wait", "text": "never"}]})
    wait_for(lambda: sessions(home, "closing")[0]["calls"])
    host.bridge.stdin.close()
    assert host.bridge.wait(5) == 0
    wait_for(lambda: not sessions(home, "closing"), 5)


def test_a_killed_host_takes_its_bridge_and_its_tabs(home, site):
    call = {"name": "camofox_create_tab", "arguments": {"url": site.page("Hello")}}
    requests = [("initialize", {"clientInfo": {"name": "killed"}}), ("tools/call", call)]
    batch = json.dumps(
        [{"jsonrpc": "2.0", "id": name, "method": name, "params": params} for name, params in requests]
    )
    script = f"""
import subprocess as s, time
bridge = s.Popen({[*CTL, "mcp"]}, stdin=s.PIPE, stdout=s.PIPE, text=True)
print({batch!r}, file=bridge.stdin, flush=True)
bridge.stdout.readline()
print(bridge.pid, flush=True)
time.sleep(60)"""
    with subprocess.Popen([sys.executable, "-c", script], env=home.env, stdout=subprocess.PIPE) as host:
        bridge = psutil.Process(int(host.stdout.readline()))
        tabs = sessions(home, "killed")[0]["tabs"]
        host.kill()
    assert len(tabs) == 1
    wait_for(lambda: not alive(bridge) and not sessions(home, "killed"), 5)


def test_piped_requests_are_answered_even_after_a_bad_line(home):
    lines = '{oops\r\n\n{"jsonrpc": "2.0", "id": 7, "method": "ping"}'
    bad, good = map(json.loads, home.ctl("mcp", input=lines).stdout.splitlines())
    assert bad["error"]["code"] == -32700 and (good["id"], good["result"]) == (7, {})


def test_the_bridge_outlives_daemons(new_home, new_host):
    home = new_home()
    (home.path / "config.toml").write_text("engine = 'lynx'")
    host = new_host(home)
    assert "config.toml: engine" in host.ask("initialize")["error"]["message"]
    (home.path / "config.toml").unlink()

    host.send("news", "subscriptions/listen", notifications={"toolsListChanged": True}, _meta=STATELESS)
    assert host.read()["method"] == "notifications/subscriptions/acknowledged"
    bridge, daemon = psutil.Process(host.bridge.pid), home.daemon()
    assert not bridge.children()  # A host that kills the bridge's tree leaves the daemon alone.
    assert bridge.memory_info().rss < 15e6

    daemon.suspend()
    try:
        host.send(1, "tools/call", name="pifox_status")
        wait_for(lambda: _has_read_its_input(host.bridge))
    finally:
        with suppress(psutil.Error):
            daemon.kill()
    lost = host.read()
    assert (lost["id"], lost["error"]["data"]["code"]) == (1, "outcome_unknown")

    host.send(2, "ping")
    assert {host.read().get("id") for _ in range(2)} == {None, 2}  # The subscription is renewed.
    assert home.daemon().pid != daemon.pid


def _has_read_its_input(process):

    unread = fcntl.ioctl(process.stdin, termios.FIONREAD, bytes(4)) != bytes(4)
    return not unread and psutil.Process(process.pid).status() == psutil.STATUS_SLEEPING
