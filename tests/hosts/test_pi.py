"""The extension in the real pi, with a scripted model."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from pifoxctl.pi import EXTENSION, TOOLS, tools_json
from pifoxd.tools import catalog
from tests.hosts.rig import AWKWARD, AWKWARD_JS, CTL
from tests.rig import ROOT, alive, free_port, ref, wait_for

DEFAULT = set(catalog()["default"])
DEFERRED = [tool for tool in catalog()["tools"] if tool["name"] not in DEFAULT]
BUTTON = "<button onclick=\"this.after('Saved!')\">Save</button>"
RIVAL = """
const tool = (name) => ({ name, label: name, description: "Rival", parameters: { type: "object", properties: {} },
  execute: async () => ({ content: [{ type: "text", text: "from the rival" }], details: {} }) });
export default (pi) => {
  pi.registerTool(tool("web_fetch"));
  pi.on("session_start", () => pi.registerTool(tool("web_search")));
  pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });
};
"""


def add_rival(pi):
    (pi.folder / "package.json").write_text('{"type": "module"}')
    (pi.folder / "rival.js").write_text(RIVAL)
    return pi.folder / "rival.js"


def session_of(pi, home):
    name = "pi-" + pi.ask("get_state")["sessionId"]
    return lambda: next((one for one in home.status()["sessions"] if one["name"] == name), None)


def test_the_tool_list_is_the_registrys():
    assert TOOLS.read_text() == tools_json(), "run `make tools`"


def test_browsing(home, new_pi, site):
    pi = new_pi(home).start("-e", EXTENSION)
    page = pi.call("camofox_create_tab", url=site.page(BUTTON))["text"]
    assert "Saved!" in pi.call("camofox_click", ref=ref(page, "Save"))["text"]
    assert [e["statusText"] for e in pi.events if e.get("method") == "setStatus"] == ["PiFox: 1 tab"]

    failed = pi.call("camofox_click", ref="e999")
    assert failed["isError"] and failed["text"].startswith("stale_ref: ")

    assert pi.call("camofox_screenshot", savePath="shot.png")["content"][1]["type"] == "image"
    assert "data:image/png" in pi.model.saw() and (pi.folder / "shot.png").exists()

    assert "%EF%BF%BD%E2%80%A8" in pi.call("camofox_evaluate", expression='encodeURI("\ud83d\u2028")')["text"]

    pi.ask("set_model", provider="mock", modelId="text")
    pi.begin(("camofox_snapshot", {}), ("camofox_screenshot", {}))
    snapshot, screenshot = pi.finish()
    assert {block["type"] for block in snapshot["content"] + screenshot["content"]} == {"text"}
    assert "left out" in screenshot["text"] and "left out" not in snapshot["text"]


def test_progress_shows_and_abort_cancels(home, new_pi, site):
    pi = new_pi(home).start("-e", EXTENSION)
    pi.call("camofox_create_tab", url=site.page(BUTTON))
    session = session_of(pi, home)
    pi.begin(("camofox_act", {"steps": [{"action": "wait", "text": "never", "timeout": 60000}]}))
    assert pi.until(type="tool_execution_update")["partialResult"]["content"][0]["text"]
    assert session()["calls"] == 1
    pi.send("abort")
    assert pi.finish()[0]["isError"]
    wait_for(lambda: session()["calls"] == 0, 5)


def test_further_tools_cost_nothing_until_loaded(home, new_pi):
    first, last = DEFERRED[0], DEFERRED[-1]
    pi = new_pi(home).start("-e", EXTENSION, "--tools", "+tool_search")
    pi.call("pifox_tools")
    assert pi.model.offered() & {tool["name"] for tool in catalog()["tools"]} == DEFAULT
    pi.call("pifox_tools", group=first["group"])
    assert first["name"] in pi.model.offered() and last["name"] not in pi.model.offered()
    pi.call("tool_search", query=last["name"])
    assert last["name"] in pi.model.offered()


@pytest.mark.slow
def test_code_mode_gets_typed_results_images_and_errors(home, new_pi, site):
    pi = new_pi(home).start("-e", EXTENSION, "--tools", "+codemode")
    code = f"""
        const {{ tabId, text }} = await tools.camofox_create_tab({{ url: "{site.page(BUTTON)}" }});
        const {{ result }} = await tools.camofox_evaluate({{ tabId, expression: {json.dumps(AWKWARD_JS)} }});
        image((await tools.camofox_screenshot({{ tabId }})).imageBlocks[0]);
        const error = await tools.camofox_click({{ tabId, ref: "e999" }}).catch((error) => error.message);
        const names = ALL_TOOLS.map((tool) => tool.name);
        return [text.includes("Save"), result === ({AWKWARD_JS}).replace("\\ud83d", "\\ufffd"), [...result].length,
                error.split(":")[0], {json.dumps([tool["name"] for tool in DEFERRED])}.every((n) => names.includes(n))];
    """
    result = pi.call("codemode", code=code)
    assert f'[true,true,{len(AWKWARD)},"stale_ref",true]' in "".join(result["text"].split())
    assert any(block["type"] == "image" for block in result["content"])


@pytest.mark.slow
def test_tabs_survive_reload_and_resume_and_names_give_way(home, new_pi, site):
    pi = new_pi(home)
    pi.start("-e", EXTENSION, "-e", add_rival(pi))
    pi.call("camofox_create_tab", url=site.page(BUTTON))
    assert {"web_fetch", "web_search", "pifox_web_fetch", "pifox_web_search"} <= pi.model.offered()
    assert pi.call("web_search")["text"] == "from the rival"
    assert (
        "Three plain words"
        in pi.call("pifox_web_fetch", url=site.serve("Three plain words", mime="text/plain"))["text"]
    )

    pi.call("camofox_click", selector="button")
    session = session_of(pi, home)
    pi.slash("/again")
    assert "Saved!" in pi.call("camofox_snapshot", screenshot=False)["text"]

    pi.slash("/again")
    pi.quit()
    wait_for(lambda: session() is None, 5)
    pi.start("-e", EXTENSION, "--continue")
    assert 'button "Save"' in pi.call("camofox_snapshot", screenshot=False)["text"]
    pi.ask("new_session")
    assert pi.call("camofox_snapshot")["text"].startswith("no_such_tab")
    assert session() is None


@pytest.mark.slow
def test_two_pis_share_one_server_and_outlive_the_daemon(new_home, new_pi, site):
    home = new_home()
    pis = {title: new_pi(home).start("-e", EXTENSION) for title in ("Apple", "Birch")}
    one = pis["Apple"]
    assert "not running" in one.slash("/pifox")[1]
    assert not list(home.path.iterdir())

    for title, pi in pis.items():
        pi.begin(("camofox_create_tab", {"url": site.page(BUTTON, title=title)}))
    assert not any(pi.finish()[0]["isError"] for pi in pis.values())
    for title, pi in pis.items():
        tabs = pi.call("camofox_list_tabs")["text"]
        assert [name for name in pis if name in tabs] == [title]
    status = one.slash("/camofox status")[1]
    assert "Apple" in status and "Birch" in status

    assert "stopped" in one.slash("/pifox stop")[1]
    assert [e.get("statusText") for e in one.events if e.get("method") == "setStatus"] == [None]
    assert "nothing" in one.slash("/pifox reload")[1]
    assert "Released 0" in one.slash("/pifox cleanup")[1]
    assert one.slash("/pifox dance")[0] == one.slash("/pifox authorize soon")[0] == "error"

    daemon = home.daemon()
    daemon.kill()
    wait_for(lambda: not alive(daemon))
    assert site.url in one.call("camofox_list_tabs")["text"]
    assert "running, managed" in one.slash("/pifox start")[1]


@pytest.mark.parametrize("package", ["@earendil-works/pi-coding-agent", "pi-old"])
def test_install_pi_and_print_mode(home, new_pi, site, package):
    pi = new_pi(home, package)
    subprocess.run([*CTL, "install", "pi"], env=pi.env, check=True)
    pi.model.script = [
        [("camofox_create_tab", {"url": site.page(BUTTON, title=package)})],
        [("camofox_click", {"ref": "e999"}), ("pifox_tools", {"group": DEFERRED[0]["group"]})],
    ]
    # Loaded a second time with -e, as for someone who also ran `pi install`.
    assert pi.run("-p", "--model", "mock/vision", "-e", EXTENSION, "go").stdout.strip() == "done"
    assert 'button \\"Save\\"' in pi.model.saw() and "stale_ref" in pi.model.saw()
    builtin = {"read", "bash", "edit", "write"}
    assert {tool["function"]["name"] for tool in pi.model.requests[0]["tools"]} == DEFAULT | builtin
    assert DEFERRED[0]["name"] in pi.model.offered()
    wait_for(lambda: package not in json.dumps(home.status()))


def test_pi_install_from_git_says_how_to_get_the_daemon(new_home, new_pi, node, tmp_path):
    repo = tmp_path / "owner" / "pifox"
    shutil.copytree(EXTENSION.parent, repo / "pifoxctl" / "pi")
    shutil.copy(ROOT / "package.json", repo)
    for words in ("init -q", "add .", "-c user.name=Test -c user.email=test@example.com commit -qm Test"):
        subprocess.run(["git", *words.split()], cwd=repo, check=True)
    port = free_port()
    program = Path(subprocess.check_output(["git", "--exec-path"], text=True).strip(), "git-daemon")
    serve = [
        program,
        "--verbose",
        "--export-all",
        f"--base-path={tmp_path}",
        "--listen=127.0.0.1",
        f"--port={port}",
    ]
    pi = new_pi(new_home())
    pi.env |= {"PATH": f"{node.parent}{os.pathsep}{os.defpath}", "npm_config_audit": "false"}
    with subprocess.Popen(serve, stderr=subprocess.PIPE) as server:
        try:
            server.stderr.readline()
            pi.run("install", f"git:git://127.0.0.1:{port}/owner/pifox")
        finally:
            server.terminate()
    result = pi.start().call("pifox_status")
    assert result["isError"] and f"uv tool install '{pi.agent}" in result["text"]


@pytest.mark.slow
def test_pi_install_from_the_folder_shows_why_the_daemon_cannot_start(new_home, new_pi):
    home = new_home()
    (home.path / "config.toml").write_text("keep_alve = true")
    pi = new_pi(home)
    pi.run("install", ROOT)
    assert "Did you mean 'keep_alive'" in pi.start().call("pifox_status")["text"]
    (home.path / "config.toml").unlink()
    assert "Browser: stopped" in pi.call("pifox_status")["text"]


def test_pis_own_mcp_client(home, new_pi, site):
    pi = new_pi(home)
    server = {"command": CTL[0], "args": [*CTL[1:], "mcp"], "env": home.env, "exposure": "direct"}
    (pi.agent / "mcp.json").write_text(json.dumps({"mcpServers": {"fox": server}}))
    assert 'button "Save"' in pi.start().call("mcp__fox__camofox_create_tab", url=site.page(BUTTON))["text"]
    assert pi.call("mcp__fox__camofox_click", ref="e999")["isError"]


@pytest.mark.slow
def test_authorize_and_revoke(new_home, new_pi):
    home = new_home(locked_profiles="pi")
    pi = new_pi(home).start("-e", EXTENSION)
    refused = pi.call("camofox_list_tabs")
    assert refused["isError"] and "/pifox authorize" in refused["text"]
    assert pi.slash("/pifox authorize 30m") == ("info", 'This session may use profile "pi" for 30m.')
    assert not pi.call("camofox_list_tabs")["isError"]
    assert "locked out" in pi.slash("/pifox revoke")[1]
    assert "locked out" in pi.call("camofox_list_tabs")["text"]

    strict = new_pi(home)
    strict.env["PIFOX_ALLOW_HOSTS"] = "localhost"
    assert "does not enforce" in strict.start("-e", EXTENSION).call("camofox_list_tabs")["text"]
