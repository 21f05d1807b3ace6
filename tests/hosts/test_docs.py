"""The manual's examples, run as they are written. Only their addresses are changed, to loopback ones."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from pifoxctl.forms import FORMS
from pifoxctl.main import COMMANDS
from pifoxd.common import config
from pifoxd.sessions import store
from tests.rig import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def examples(language, pages=PAGES):
    found = [
        pytest.param(text, id=page.stem)
        for page in pages
        for kind, text in FENCE.findall(page.read_text())
        if kind == language
    ]
    assert found
    return found


@pytest.fixture
def local(site):
    example = site.page(f"<a href={site.page('More')}>Learn more</a>")

    def swap(text):
        text = re.sub(r"http://127\.0\.0\.1:8000|https://docs\.python\.org/3", site.url, text)
        return text.replace("https://example.com/", example)

    return swap


@pytest.mark.parametrize("transcript", examples("console"))
def test_transcripts(transcript, home, local, request):
    """In what a command prints, a line of … stands for any lines."""
    session = request.node.name
    for command, shown in re.findall(r"^\$ pifoxctl (.*)\n((?:(?!\$ ).*\n)*)", local(transcript), re.M):
        done = home.ctl(*shlex.split(command), "--session", session)
        assert bool(done.returncode) == shown.startswith("pifoxctl: "), done.stderr
        pattern = re.sub(r"Tab\\ t\w{5}", r"Tab t\\w{5}", re.escape(shown)).replace("…\\\n", "(?:.*\n)*")
        assert not shown or re.fullmatch(pattern, done.stdout + done.stderr), done.stdout + done.stderr
    with home.client(session) as client:
        client.request("pifox/release")


@pytest.mark.parametrize("code", examples("python", [ROOT / "docs/cli.md"]))
def test_the_python_client(code, home, local):
    printed = subprocess.check_output([sys.executable, "-c", local(code)], env=home.env, text=True)
    assert 'link "Learn more"' in printed and printed.endswith("</page>\n")


@pytest.mark.parametrize("code", examples("python", [ROOT / "docs/architecture.md"]))
@pytest.mark.slow
def test_adding_a_tool(code, new_home, site):
    home = new_home()
    around = """
import msgspec
from pifoxd.main import main
from pifoxd.common.quote import quote
from pifoxd.tools.call import Call
from pifoxd.tools.registry import Reply
from pifoxd.tools.registry import TabArgs
from pifoxd.tools.registry import tool
Title = msgspec.defstruct("Title", [("title", str)])
{}
main()"""
    command = [sys.executable, "-c", around.format(code)]
    with subprocess.Popen(command, env=home.env, stderr=subprocess.PIPE) as daemon:
        try:
            assert b"daemon ready" in daemon.stderr.readline()
            client = home.client()
            client.call("camofox_create_tab", url=site.page("", title="Found"))
            assert client.call("camofox_title").data == {"title": "Found"}
        finally:
            daemon.terminate()


@pytest.mark.parametrize("code", examples("js"))
def test_code_mode(code, home, new_pi, local):
    pi = new_pi(home).start("-e", ROOT, "--tools", "+codemode")
    result = pi.call("codemode", code=f"{local(code)}return `${{result}} link`;")
    assert "1 link" in result["text"] and any(block["type"] == "image" for block in result["content"])


@pytest.mark.parametrize("text", examples("toml"))
def test_config_files(text, tmp_path):
    (tmp_path / "config.toml").write_text(text)
    sources = config.load({"PIFOX_HOME": str(tmp_path)}).sources
    assert sources[text.partition(" ")[0]] not in ("default", "environment")


@pytest.mark.parametrize("text", examples("json", [ROOT / "docs/reliability.md"]))
def test_saved_tabs(text, tmp_path):
    store.write(tmp_path, store.Saved(1, "cli", "pi", [store.SavedTab("t0aaaa")]))
    next((tmp_path / "sessions").iterdir()).write_text(text)
    assert store.read(tmp_path, "cli").tabs[0].url == json.loads(text)["tabs"][0]["url"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_commands_and_files_exist(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", FENCE.sub("", text)):
        linked = page.parent / target if target else page
        headings = re.findall(r"^#+ (.*)", linked.read_text(errors="replace"), re.M)
        assert not anchor or anchor in [
            re.sub(r"[^\w-]", "", one.lower().replace(" ", "-")) for one in headings
        ]
    assert {*re.findall(r"(?:^|`|\$ )pifoxctl ([a-z]+)\b", text, re.M)} <= set(FORMS).union(
        *COMMANDS.values()
    )
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.M)
    assert {*re.findall(r"(?:^|`)make ([a-z-]+)", text, re.M)} <= {*targets}
    for path in re.findall(r"`((?:\w+/)+\w+\.(?:py|js))`", text):
        assert any(os.path.exists(ROOT / folder / path) for folder in ("", "pifoxd")), path
