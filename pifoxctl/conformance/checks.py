"""One function for each assumption, which its docstring states. They run in this order."""

import json
import struct
import time
from contextlib import suppress
from pathlib import Path

from pifoxctl.conformance.context import Check, Context, Unmet, expect
from pifoxctl.errors import ToolFailed

CHECKS: list[Check] = []
# Where one of these is not met, PiFox still gives right results.
ADVISORY: set[Check] = set()

_LOG = "<script>var log = []</script>"
_MACHINE = """[navigator.userAgent, navigator.hardwareConcurrency, screen.width, screen.height, screen.availHeight]"""


def check(function: Check) -> Check:
    CHECKS.append(function)
    return function


def advisory(function: Check) -> Check:
    ADVISORY.add(function)
    return check(function)


@check
def page_variables(context: Context) -> None:
    """A script sees the page's own variables."""
    expect(context.show("<script>var one = 1; const two = 2</script>").js("[one, two]"), [1, 2])


@check
def strict_policy(context: Context) -> None:
    """A script and a click work under a policy that forbids scripts."""
    tab = context.show("<input type=checkbox>", {"Content-Security-Policy": "script-src 'none'"})
    tab.do("click", "input")
    expect(tab.js("document.querySelector('input').checked"), True)


@check
def typing(context: Context) -> None:
    """Typing replaces a value, obeys maxlength, and fires `change`."""
    tab = context.show(
        f"{_LOG}<input id=n type=number value=1 onchange='log.push(this.value)'>"
        "<input id=e type=email value=a@a.test><input id=m maxlength=3>"
    )
    tab.do("type", "#n", text="5")
    tab.do("type", "#e", text="b@b.test")
    with suppress(ToolFailed):
        tab.do("type", "#m", text="abcdef")
    expect(tab.js("[n.value, e.value, m.value, log]"), ["5", "b@b.test", "abc", ["5"]])


@check
def keys(context: Context) -> None:
    """Keys are trusted, in any alphabet, and Enter submits a form."""
    tab = context.show(
        f"{_LOG}<form onsubmit='log.push(`sent`); return false'>"
        "<input id=f type=email value=old oninput='event.isTrusted || log.push(`untrusted`)'></form>"
        "<div id=rich contenteditable>old</div>"
    )
    tab.do("type", "#rich", text="aé日😀")
    tab.do("type", "#f", text="a@é.test", keys=True)
    tab.do("press", text="Enter")
    expect(tab.js("[rich.textContent, f.value.slice(0, 2), log]"), ["aé日😀", "a@", ["sent"]])


@check
def clicks(context: Context) -> None:
    """Clicks are trusted: single, double, right, and on the top row of pixels."""
    tab = context.show(
        f"{_LOG}<button style='position:fixed;inset:0;width:300px;height:100px'>Press</button><script>"
        "for (const type of ['click', 'dblclick', 'contextmenu'])"
        " addEventListener(type, (event) => event.isTrusted && log.push(type))</script>"
    )
    tab.do("click", x=20, y=0)
    tab.do("double_click", "button")
    tab.do("right_click", "button")
    tab.do("press", text="Escape")
    expect(tab.js("log"), ["click", "click", "click", "dblclick", "contextmenu"])


@check
def hover_menu(context: Context) -> None:
    """A menu that opens under the mouse stays open for a click."""
    tab = context.show(
        f"{_LOG}<style>#menu:not(:hover) a {{ display: none }}</style><div id=menu style='width:60px;position:relative'>"
        "Menu<a href=# style='position:absolute;left:60px;top:0;padding:0 200px' onclick='log.push(1)'>Item</a></div>"
    )
    tab.do("hover", "#menu")
    tab.do("click", "a")
    expect(tab.js("log"), [1])


@check
def native_controls(context: Context) -> None:
    """A select and a date take a value, even after a click has opened their pickers."""
    tab = context.show(
        "<select id=s><option>a<option>b<option>c</select><p><input id=d type=date><p><input id=c type=checkbox>"
    )
    tab.do("click", "#s")
    tab.do("select", "#s", text="c")
    tab.do("click", "#d")
    tab.do("type", "#d", text="2031-01-31")
    tab.do("click", "#c")
    expect(tab.js("[s.value, d.value, c.checked]"), ["c", "2031-01-31", True])


@check
def dragging(context: Context) -> None:
    """An element can be dragged onto another."""
    tab = context.show(
        f"{_LOG}<p id=box draggable=true ondragstart='event.dataTransfer.setData(`text`, `x`)'>Box</p>"
        "<p id=bin style='height:99px' ondragover='return false' ondrop='log.push(`drop`); return false'>Bin</p>"
    )
    tab.do("drag", "#box", to="#bin")
    expect(tab.js("log"), ["drop"])


@check
def frames(context: Context) -> None:
    """A frame of another site takes a click and text."""
    inner = context.site.page(
        "<input><button onclick='fetch(`/tell/frame?` + this.previousSibling.value)'>Send</button>",
        host="localhost",
    )
    tab = context.show(f"<div style='height:1500px'></div><iframe src={inner}></iframe>")
    tab.do("wait", "input")
    tab.do("type", "input", text="4242")
    tab.do("click", "button")
    expect(context.site.hear("frame"), "4242")


@check
def uploading(context: Context) -> None:
    """A file can be given to a button, even after a plain click on it."""
    (file := context.folder / "note.txt").write_text("signed")
    tab = context.show("<input type=file hidden id=f><button onclick='f.click()'>Attach</button>")
    tab.do("click", "button")
    tab.do("upload", "button", text=str(file))
    expect(tab.js("await f.files[0].text()"), "signed")


@check
def downloading(context: Context) -> None:
    """A download is saved."""
    file = context.site.page("saved", {"Content-Disposition": "attachment; filename=a.txt"})
    context.show(f"<a href={file}>Get</a>").do("click", "a")
    saved = [
        Path(one["path"]).read_text()[-5:]
        for one in context.client.call("camofox_downloads").data["downloads"]
    ]
    expect(saved, ["saved"])


@check
def popups(context: Context) -> None:
    """A popup becomes a tab, and may close itself."""
    popup = context.site.page("<button onclick='opener.log.push(1); window.close()'>Done</button>")
    tab = context.show(f"{_LOG}<button onclick='window.open(`{popup}`)'>Open</button>")
    expect("A new tab opened" in tab.do("click", "button"), True)
    context.client.call("camofox_click", tabId=popup, selector="button")
    expect(tab.js("log"), [1])


@check
def history(context: Context) -> None:
    """The history has its true length, and leads back."""
    tab = context.show("<p>First")
    before = tab.js("history.length")
    context.show("<p>Second")
    expect(tab.js("history.length"), before + 1)
    expect('"First"' in tab.do("back"), True)


@check
def traffic(context: Context) -> None:
    """Console messages, requests and their bodies are reported."""
    data = context.site.page("data")
    tab = context.show("<script>console.log('said')</script>")
    tab.js(f"await (await fetch('{data}')).text()")
    request = tab.call("network", query=data).data["requests"][0]
    expect(tab.call("response", id=request["id"]).data["body"][-4:], "data")
    expect(tab.call("console", query="said").data["total"], 1)


@check
def window(context: Context) -> None:
    """The window has an ordinary size, and a screenshot shows all of it."""
    tab = context.show("<p>Here")
    width, height = tab.js("[innerWidth, innerHeight]")
    if not (1000 <= width <= 2000 and 600 <= height <= 1200):
        raise Unmet(f"it is {width}x{height}")
    expect(struct.unpack(">II", tab.call("snapshot").images[0][16:24]), (width, height))


@check
def dialogs(context: Context) -> None:
    """A dialog waits for its answer, while another tab takes clicks."""
    tab = context.show(f"{_LOG}<button onclick='log.push(confirm(`Sure?`))'>Ask</button>")
    with context.other_tab("<input type=checkbox id=c>") as other:
        expect("Sure?" in tab.do("click", "button"), True)
        other.do("click", "input")
        expect(other.js("c.checked"), True)
    tab.do("accept")
    expect(tab.js("log"), [True])


@check
def spinning(context: Context) -> None:
    """A page that spins freezes no page of another site."""
    tab = context.show("<input type=checkbox id=c>")
    with context.other_tab("<p>Spins") as other:
        with suppress(ToolFailed):
            other.js("for (;;);", timeout=200)
        tab.do("click", "input")
        expect(tab.js("c.checked"), True)


@check
def left_alone(context: Context) -> None:
    """A page that is left alone sees no gesture, no loss of focus, and no global of the engine's."""
    tab = context.show("""<script>
        const odd = /pifox|playwright|^set(?!Timeout|Interval|Resizable)/i;
        const seen = new Set(Object.keys(window).filter((name) => odd.test(name)));
        const pause = (ms) => new Promise((done) => setTimeout(done, ms));
        async function watch() {
          addEventListener('blur', () => seen.add('blur'));
          // The script that calls this is a gesture, which counts for 5 s.
          for (let ticks = 0; ticks < 65; ticks++) await pause(100), localStorage.ticks = ticks;
          if (navigator.userActivation.isActive) seen.add('gesture');
          fetch('/tell/seen?' + [...seen]);
        }</script>""")
    tab.js("void watch()")
    expect(context.site.hear("seen"), "")


@check
def restart(context: Context) -> None:
    """Cookies, local storage and the machine that sites see outlive a restart."""
    tab = context.show(
        "<script>localStorage.clear(); localStorage.token = 'kept'; document.cookie = 'brief=1'</script>",
        {"Set-Cookie": "lasting=1; Max-Age=99999"},
    )
    far = context.folder / "cookies.txt"
    far.write_text(f"127.0.0.1\tFALSE\t/\tFALSE\t{int(time.time()) + 1000 * 86400}\tfar\t1\n")
    context.client.call("camofox_import_cookies", cookiesPath=str(far))
    machine = tab.js(_MACHINE)
    _in_partition(context, "document.cookie = 'part=1; Secure; SameSite=None; Partitioned'")
    context.client.request("pifox/stop")
    found = context.show("<p>Again").js(
        f"[document.cookie.split('; ').sort(), localStorage.token, {_MACHINE}]"
    )
    expect(found, [["brief=1", "far=1", "lasting=1"], "kept", machine])


@advisory
def partitions(context: Context) -> None:
    """A partitioned cookie comes back in its partition, where signing out removes it."""
    expect(_in_partition(context, ""), "part=1")
    expect(
        _in_partition(context, "document.cookie = 'part=; Max-Age=0; Secure; SameSite=None; Partitioned'"), ""
    )


def _in_partition(context: Context, script: str) -> str:
    """Runs a script in a frame of another site, and gives that frame's cookies."""
    inner = context.site.page(
        f"<script>{script}; fetch('/tell/part?' + document.cookie)</script>", host="localhost"
    )
    context.show(f"<iframe src={inner}></iframe>")
    return context.site.hear("part")


@advisory
def disguise(context: Context) -> None:
    """Sites see the kept fingerprint, and no sign of automation."""
    tab, file = context.show("<p>Here"), context.home / "fingerprint.json"
    if not file.exists():
        raise Unmet("this engine has no fingerprint, so sites can tell that it is automated")
    kept = json.loads(file.read_text())["config"]
    wanted = [kept["navigator.userAgent"], kept["screen.width"], kept["screen.height"], False]
    expect(tab.js("[navigator.userAgent, screen.width, screen.height, navigator.webdriver]"), wanted)
