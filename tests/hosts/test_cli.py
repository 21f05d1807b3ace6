"""pifoxctl as people and scripts run it."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import get_args

import pytest

from pifoxctl.forms import FORMS
from pifoxctl.main import COMMANDS
from pifoxd.tabs.input.steps import Action
from pifoxd.tools.registry import TOOLS
from tests.hosts.rig import AWKWARD, AWKWARD_JS, CTL
from tests.rig import ROOT, alive, ref, wait_for

FORM = """<form onsubmit="out.textContent = `${who.value}/${size.value}`; return false">
<input id=who aria-label=Name><select id=size aria-label=Size><option>S<option>L</select><button>Send</button></form>
<p id=out></p><p style="height: 3000px">Tall</p>"""


@pytest.fixture
def ctl(home, request, tmp_path):
    """Runs a browsing command in this test's own session, and gives its output."""

    def run(*args, code=0, **options):
        done = home.ctl(*args, "--session", request.node.name, cwd=tmp_path, **options)
        assert done.returncode == code, done.stderr
        return done.stderr if code and "--json" not in args else done.stdout

    yield run
    with home.client(request.node.name) as client:
        client.request("pifox/release")


@pytest.mark.slow
def test_short_forms(ctl, site, tmp_path):
    page = ctl("open", site.page(FORM, title="Order"))
    ctl("type", ref(page, "Name"), "-", input="\ufeff--Ada é\r\n")
    ctl("select", "#size", "L")
    assert "--Ada é/L" in ctl("click", f"[{ref(page, 'Send')}]")
    assert "Bo/L" in ctl("type", "#who", "Bo", "--enter")
    ctl("act", '[{"action": "type", "selector": "#who", "text": "Cy"}]')
    assert "Cy/L" in ctl("press", "Enter", "#who")
    ctl("scroll", "down", "300")
    assert ctl("eval", "scrollY") == "300\n"
    assert "Tall" in ctl("read")
    snapshot = ctl("snapshot", "--query=Send")
    assert "Send" in snapshot and "Image" not in snapshot

    ctl("screenshot", "a b.png")
    unnamed = Path(json.loads(ctl("screenshot", "--json"))["imageFiles"][0])
    assert (tmp_path / "a b.png").read_bytes()[:4] == unnamed.read_bytes()[:4] == b"\x89PNG"
    assert unnamed.stat().st_mode & 0o777 == 0o600

    second = json.loads(ctl("call", "camofox_create_tab", json.dumps({"url": site.page("Two")}), "--json"))
    ctl("goto", site.page("Three", title="Third"), "--tab", second["tabId"])
    assert ctl("eval", "document.title", "--tab", "Thi") == "Third\n"
    ctl("close", "Order")
    assert "Third" in (tabs := ctl("tabs")) and "Order" not in tabs
    assert "Three plain words" in ctl("fetch", site.serve("Three plain words", mime="text/plain"))

    assert "stale_ref" in ctl("click", "e999", code=1)
    assert json.loads(ctl("click", "e999", "--json", code=1))["error"]["code"] == "stale_ref"
    assert "direction" in ctl("scroll", "sideways", code=2)


def test_what_a_page_says_is_only_text(ctl, home, site):
    ctl("open", site.page(r"<script>document.title = 'Own\x1b]0;ed\x07 \x9b2J \ud83d'</script>"))
    codes = r"'a\x1b[2J\x9b\r\x08\u202eb'"
    shown = [
        ctl("tabs"),
        ctl("eval", codes),
        ctl("eval", f"throw {codes}", code=1),
        home.ctl("status").stdout,
    ]
    assert "Own" in shown[0] and "Own" in shown[3]
    assert all(text.replace("\n", "").isprintable() for text in shown)
    assert json.loads(ctl("eval", codes, "--json"))["result"] == "a\x1b[2J\x9b\r\x08\u202eb"
    assert ctl("eval", AWKWARD_JS) == AWKWARD + "\n"
    assert "UTF-8" in ctl("type", "e1", b"caf\xe9", code=2)


def test_a_terminal_sees_progress_and_ctrl_c_cancels(ctl, home, site, request):
    ctl("open", site.page("Hello"))
    steps = '{"action": "wait", "text": "never", "timeout": 60000}'
    screen, terminal = pty.openpty()
    command = [*CTL, "act", steps, "--session", request.node.name]
    with subprocess.Popen(command, env=home.env, stderr=terminal) as call:
        drawn = os.read(screen, 1000)
        call.send_signal(signal.SIGINT)
    assert call.returncode == 130
    assert drawn.startswith(b"\r") and os.read(screen, 1000) == b"\r\x1b[K"
    os.close(screen)
    os.close(terminal)
    wait_for(
        lambda: not any(s["calls"] for s in home.status()["sessions"] if s["name"] == request.node.name), 5
    )


@pytest.mark.slow
def test_the_daemons_commands(new_home):
    home = new_home(access_key="hunter2")

    def ctl(*args):
        done = home.ctl(*args)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert json.loads(ctl("status", "--json"))["daemon"]["pid"] is None
    assert (
        "not running" in ctl("reload") and "not running" in ctl("daemon", "stop") and "stopped" in ctl("stop")
    )
    assert "hunter2" not in ctl("config")
    assert not list(home.path.iterdir())

    pid = json.loads(ctl("daemon", "start", "--json"))["pid"]
    assert f"already running (pid {pid})" in ctl("daemon", "start")
    (home.path / "config.toml").write_text("linger_ms = 45000")
    assert "does not use your linger_ms" in ctl("config")
    assert "Changed: linger_ms" in ctl("reload")
    assert "45000" in (shown := ctl("config")) and "does not use" not in shown and "hunter2" not in shown
    assert "reloaded" in (last := ctl("logs", "-n", "1")) and last.count("\n") == 1
    assert "camofox_click" in ctl("tools") and "pressEnter" in ctl("tools", "camofox_type")

    with subprocess.Popen(
        [*CTL, "status", "--watch", "--json"], env=home.env, stdout=subprocess.PIPE
    ) as watch:
        assert json.loads(watch.stdout.readline())["server"]["state"] == "stopped"
        assert "running, managed, chromium" in ctl("start")
        assert any(json.loads(line)["server"]["state"] == "running" for line in watch.stdout)
        watch.stdout.close()
        processes = [home.daemon(), *home.tree()]
        assert "stopped" in ctl("daemon", "stop")
    assert watch.returncode == 141 and not any(map(alive, processes))


def test_logs_follow_a_rotated_file(new_home):
    home = new_home()
    log = home.path / "camofox.log"
    log.write_bytes(b"old\none \x1b[2J \xff\n")
    command = [*CTL, "logs", "--server", "-f", "-n", "1"]
    with subprocess.Popen(command, env=home.env, stdout=subprocess.PIPE) as tail, ExitStack() as stack:
        stack.callback(tail.terminate)
        lines = [tail.stdout.readline()]
        with log.open("a") as file:
            file.write("two\n")
        log.rename(home.path / "camofox.log.1")
        log.write_text("three\nfour\n")
        lines += [tail.stdout.readline() for _ in range(3)]
    assert b"".join(lines).decode() == "one \ufffd[2J \ufffd\ntwo\nthree\nfour\n"


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["clik"], "Did you mean 'click'"),
        (["--json", "status"], "command first"),
        (["click"], "TARGET is missing"),
        (["type", "e1", "two", "words"], "Quote"),
        (["click", "e1", "--tab"], "--tab needs a value"),
        (["scroll", "down", "lots"], "whole number"),
        (["call", "web_fetch", "{url: 1}"], "not valid JSON"),
        (["call", "web_fetch", "[]"], "JSON object"),
        (["install", "emacs"], "pi, skill or systemd"),
    ],
)
def test_wrong_arguments_start_nothing(new_home, args, words):
    home = new_home()
    done = home.ctl(*args)
    assert done.returncode == 2 and words in done.stderr
    assert not list(home.path.iterdir())


def test_every_command_has_help_and_is_documented(monkeypatch, capsys):
    from pifoxctl.main import main

    manual = (ROOT / "docs" / "cli.md").read_text()
    for name in [*FORMS, *(name for group in COMMANDS.values() for name in group)]:
        monkeypatch.setattr(sys, "argv", ["pifoxctl", "help", name])
        with pytest.raises(SystemExit) as left:
            main()
        assert not left.value.code and f"pifoxctl {name}" in capsys.readouterr().out
        assert f"`{name}" in manual


@pytest.mark.parametrize("args", [["status"], ["tabs"], ["call", "pifox_status"]])
def test_everyday_commands_import_nothing_slow(home, args):
    home.status()
    command = [sys.executable, "-S", "-X", "importtime", "-m", "pifoxctl", *args]
    report = subprocess.run(
        command, env=home.env, cwd=ROOT, capture_output=True, text=True, check=True
    ).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "pifoxctl.connection" in imported
    assert not imported & {
        "argparse",
        "socket",
        "typing",
        "pathlib",
        "tomllib",
        "subprocess",
        "msgspec",
        "trio",
    }


def test_every_step_has_a_short_form_and_every_form_fits_its_tool():
    built = {}
    for name, form in FORMS.items():
        options = dict.fromkeys(re.findall(r"--([a-z-]+)\]", form.usage), "")
        options |= dict.fromkeys(re.findall(r"--([a-z-]+)=", form.usage), "1")
        words = {word.lower(): "1" for word in re.findall(r"(?<![=\w,-])[A-Z][A-Z-]+", form.usage)}
        built[name] = form.build(options | words | {"steps": "[]"} if name == "act" else options | words)
        known = TOOLS[form.tool].describe()["inputSchema"].get("properties", {})
        assert built[name].keys() <= known.keys(), name
    actions = {step["action"] for arguments in built.values() for step in arguments.get("steps", ())}
    assert actions | {"click", "type", "scroll"} == {*get_args(Action)}


def test_debugging_from_a_shell(home, site):
    def ctl(*words):
        done = home.ctl(*words, "--session", "shell")
        assert done.returncode == 0, done.stderr
        return done.stdout

    ctl(
        "open",
        site.page(
            "<input type=checkbox><p id=p></p><script>fetch('/note').then(r => r.text()).then(t => p.append(t))</script>"
        ),
    )
    ctl("route", "/note", "--body", "Mocked", "--status", "201")
    assert "Mocked" in ctl("refresh")
    assert "Checked" in ctl("check", "input", "--view", "none")
    ctl("wait", "Mocked", "--timeout", "500")
    assert "dark mode, the place 1.5, -2" in ctl(
        "emulate", "--color-scheme", "dark", "--geolocation", "1.5,-2"
    )
    assert "201 (by a route)" in ctl("network")
    ctl("close")


def test_the_skill_is_short_and_has_every_command(new_home, tmp_path):
    home = new_home()
    home.env |= {"HOME": str(tmp_path), "CLAUDE_CONFIG_DIR": ""}
    assert home.ctl("install", "skill").returncode == 0
    text = (tmp_path / ".agents/skills/pifox/SKILL.md").read_text()
    assert text == (tmp_path / ".claude/skills/pifox/SKILL.md").read_text()
    assert text.startswith("---\nname: pifox\ndescription: ") and len(text) < 5000
    assert re.findall(r"^- `([a-z-]+)[^`]*`: ", text, re.M) == list(FORMS)
    home.ctl("uninstall", "skill")
    assert not list(tmp_path.glob(".*/skills/pifox"))


@pytest.mark.parametrize(
    ("line", "offered"),
    [("ins", "inspect install"), ("route --de", "--delay"), ("install s", "skill systemd")],
)
def test_bash_completes(home, line, offered):
    words = f"{Path(sys.executable).with_name('pifoxctl')} {line}"
    script = f'COMP_WORDS=({words}); COMP_CWORD={len(line.split())}; _pifoxctl; echo "${{COMPREPLY[*]}}"'
    said = subprocess.check_output(
        ["bash", "-c", f"{home.ctl('completion', 'bash').stdout}\n{script}"], text=True
    )
    assert said.strip() == offered
