"""The toolkit in the real pi, with scripted models."""

import json

import pytest

from pifoxctl.pi import EXTENSION, TOOLKIT, toolkit_json
from tests.toolkit.openai import login

CODEX = "openai-codex/gpt-6.1-sol"
PATCH = "*** Begin Patch\n*** Add File: made.txt\n+one\n*** End Patch"
OURS, PIS = {"exec_command", "write_stdin", "apply_patch"}, {"bash", "edit", "write"}
CONFIG = """
toolkit = ["shell", "patch"]

[[execution_rules]]
model = "mock/vis*"
shell = true
patch = true

[[execution_rules]]
model = "t?xt"
shell = false
"""
# It holds a file in pi's queue for a while, as a slow edit would.
HOLDER = """
import { readFileSync, writeFileSync } from "node:fs";
import { withFileMutationQueue } from "@earendil-works/pi-coding-agent";
export default (pi) => {
  pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });
  pi.registerTool({ name: "hold", label: "hold", description: "Hold", parameters: { type: "object", properties: {} },
    execute: () => withFileMutationQueue("made.txt", async () => {
      const text = readFileSync("made.txt", "utf8");
      await new Promise((done) => setTimeout(done, 1000));
      writeFileSync("made.txt", text + "held\\n");
      return { content: [], details: {} };
    }) });
};
"""


def test_the_tool_list_is_the_registrys():
    assert TOOLKIT.read_text() == toolkit_json(), "run `make tools`"


def test_rules_reload_the_file_queue_and_code_mode(new_home, new_pi):
    home = new_home("chromium")
    (home.path / "config.toml").write_text(CONFIG)
    pi = new_pi(home)
    (pi.folder / "holder.ts").write_text(HOLDER)
    pi.start("-e", EXTENSION, "-e", pi.folder / "holder.ts", "--tools", "+codemode")
    assert pi.slash("/pifox status")[1].endswith("Toolkit  shell, patch")
    started = pi.call("exec_command", cmd="cat", tty=True, yield_time_ms=0)["text"]
    number = int(started.partition("session ID ")[2].split()[0])
    assert pi.model.offered() & (OURS | PIS) == OURS

    pi.slash("/again")
    code = f"""
        const {{ added }} = await tools.apply_patch({json.dumps(PATCH)});
        const typed = await tools.write_stdin({{ session_id: {number}, chars: "hi\\n\\u0004", yield_time_ms: 30000 }});
        return [added, typed.output, typed.exit_code];
    """
    assert '[["made.txt"],"hi\\nhi\\n",0]' in "".join(pi.call("codemode", code=code)["text"].split())
    assert pi.model.offered() & (OURS | PIS) == OURS
    pi.begin(
        ("hold", {}),
        ("apply_patch", {"input": "*** Begin Patch\n*** Update File: made.txt\n-one\n+two\n*** End Patch"}),
    )
    pi.finish()
    assert (pi.folder / "made.txt").read_text() == "two\nheld\n"

    pi.ask("set_model", provider="mock", modelId="text")
    pi.call("pifox_status")
    assert pi.model.offered() & (OURS | PIS) == PIS | {"apply_patch"}
    assert home.status()["server"]["state"] == "stopped"


def test_pis_login_is_lent_for_a_call_and_a_patch_is_sampled_by_grammar(home, new_pi, openai):
    pi = new_pi(home)
    openai.sign_in(pi)
    pi.env |= {"PI_SEARCH_PROVIDER": "openai", "PIFOX_PI": "/bin/false"}
    pi.env.pop("OPENAI_API_KEY", None)
    pi.start("-e", EXTENSION)
    assert "Saved" in pi.call("openai_generate_image", prompt="A fox")["text"]
    assert "example.com/found" in pi.call("web_search", query="foxes")["text"]
    assert [request["headers"]["chatgpt-account-id"] for request in openai.requests] == ["first", "first"]
    stored = b"".join(path.read_bytes() for path in home.path.rglob("*") if path.is_file())
    assert login("first").encode() not in stored and login("first") not in pi.model.saw()

    pi.ask("set_model", provider="openai-codex", modelId=CODEX.partition("/")[2])
    openai.script = [{"type": "custom_tool_call", "name": "apply_patch", "input": PATCH}]
    say(pi, "go")
    assert (pi.folder / "made.txt").read_text() == "one\n"
    assert '"syntax": "lark"' in json.dumps({**openai.requests[-1], "headers": None})


def say(pi, text):
    pi.send("prompt", message=text)
    pi.until(type="agent_settled")


def sent(pi, openai):
    say(pi, "Go on.")
    return json.dumps(openai.requests[-1]["input"])


@pytest.fixture
def compacting(new_home, new_pi, openai):
    home = new_home("chromium", toolkit="compaction")
    pi = new_pi(home)
    openai.sign_in(pi)
    pi.start("-e", EXTENSION, model=CODEX)
    for text in "My first wish.", "My second wish.":
        say(pi, text)
    yield pi
    assert not home.socket.exists()


@pytest.mark.slow
def test_a_compaction_is_replayed_only_to_its_model_and_account(compacting, openai):
    pi = compacting
    assert "A readable answer." in pi.ask("compact")["summary"]
    [asked] = [one for one in openai.requests if one["input"][-1] == {"type": "compaction_trigger"}]
    assert "remote_compaction_v2" in asked["headers"]["x-codex-beta-features"]
    text = sent(pi, openai)
    assert text.index("My first wish.") < text.index("sealed-0") and "<summary>" not in text
    pi.ask("compact")  # The second is made from the first.
    assert "sealed-1" in (text := sent(pi, openai)) and "sealed-0" not in text and "My first wish." in text

    models = [
        one["id"] for one in pi.ask("get_available_models")["models"] if one["provider"] == "openai-codex"
    ]
    pi.ask("set_model", provider="openai-codex", modelId=next(one for one in models if one not in CODEX))
    assert "sealed" not in (text := sent(pi, openai)) and "<summary>" in text
    for account, serial, is_replayed in ("first", 1, True), ("second", 0, False):
        pi.quit()
        openai.sign_in(pi, account, serial)
        pi.start("-e", EXTENSION, "--continue", model=CODEX)
        assert ("sealed" in sent(pi, openai)) == is_replayed


def test_a_failed_or_refused_compaction_leaves_the_summary(compacting, openai):
    pi = compacting
    for openai.compactions in 0, 2:
        assert "A readable answer." in pi.ask("compact")["summary"]
        assert "sealed" not in (text := sent(pi, openai)) and "<summary>" in text
    openai.compactions, openai.refuses_items = 1, True
    pi.ask("compact")
    assert "sealed" in sent(pi, openai)
    assert "sealed" not in (text := sent(pi, openai)) and "<summary>" in text
    pi.ask("set_model", provider="mock", modelId="text")
    assert "compaction cannot work: it needs a model" in pi.slash("/pifox status")[1]
