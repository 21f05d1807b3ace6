"""What the model behind the real Codex CLI is sent."""

import json
import re
from contextlib import closing

import pytest

from pifoxd.tools import catalog
from tests.hosts.codex import Codex

CUT = re.compile(r"(tokens|chars) truncated|truncated output")


def test_each_result_comes_once_whole_and_with_its_picture(home, site, node, modules, tmp_path):
    with closing(Codex([node, modules / "@openai/codex/bin/codex.js"], tmp_path, home)) as codex:
        opened, snapshot, found, console, long = codex.run(
            (
                "camofox_create_tab",
                {"url": site.page("<button>Marmalade</button><script>console.log('Quince')</script>")},
            ),
            ("camofox_snapshot", {}),
            ("pifox_tools", {"query": "console"}),
            ("pifox_call", {"tool": "camofox_console", "arguments": '{"level": "all"}'}),
            ("web_fetch", {"url": f"{site.url}/library/stdtypes.html"}),
        )
    assert json.dumps(opened).count("Marmalade") == 1 and "<page>" in json.dumps(opened)
    assert [part["type"] for part in snapshot].count("input_image") == 1
    assert "camofox_console {" in json.dumps(found) and "Quince" in json.dumps(console)
    assert not CUT.search(json.dumps(long)) and "offset=" in json.dumps(long)

    [offered] = [one["tools"] for one in codex.requests[0]["tools"] if one.get("name") == "mcp__pifox"]
    assert {tool["name"] for tool in offered} == {*catalog()["default"], "pifox_call"}
    assert codex.requests[-1]["tools"] == codex.requests[0]["tools"]
    steps = next(tool for tool in offered if tool["name"] == "camofox_act")["parameters"]["properties"][
        "steps"
    ]
    assert "upload" in steps["items"]["properties"]["action"]["enum"]


@pytest.mark.slow
def test_a_model_that_calls_from_a_script_gets_the_same(home, site, node, modules, tmp_path):
    def script(tool, /, **arguments):
        return "exec", f"text(await tools.mcp__pifox__{tool}({json.dumps(arguments)}))"

    with closing(
        Codex([node, modules / "@openai/codex/bin/codex.js"], tmp_path, home, "gpt-6.3-astra")
    ) as codex:
        opened, resized, long = codex.run(
            script("camofox_create_tab", url=site.page("<button>Marmalade</button>")),
            script("pifox_call", tool="camofox_viewport", arguments={"width": 400, "height": 500}),
            script("web_fetch", url=f"{site.url}/library/stdtypes.html"),
        )
    assert json.dumps(opened).count("Marmalade") == 1
    assert "is 400x500" in json.dumps(resized)
    assert not CUT.search(json.dumps(long)) and "offset=" in json.dumps(long)
