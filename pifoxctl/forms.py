"""Short forms: how the words of a command become a tool's arguments."""

import sys

from pifoxctl.arguments import UsageError, number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Given = dict[str, str]

MAX_INPUT = 32 << 20
NOTES = {
    "TARGET": "TARGET is a ref from a snapshot, such as e12, or a CSS selector.",
    "TEXT": "A TEXT of `-` is read from standard input, which keeps a password off the command line.",
    "EXPRESSION": "An EXPRESSION of `-` is read from standard input.",
    "STEPS": 'STEPS is JSON, or `-` for standard input: \'[{"action": "type", "ref": "e3", "text": "Ada"}]\'',
    "--view": "VIEW is changes, none or full: how much of the page the result shows.",
    "--tab": "TAB is a tab's id, or a unique part of its title or URL. By default, the session's only tab.",
    "--session": "The session is PIFOX_SESSION, or `cli`. Its tabs stay open between commands.",
}


class Form:
    def __init__(self, tool: str, usage: str, summary: str, build: Callable[[Given], dict[str, Any]]) -> None:
        self.tool = tool
        self.usage = usage
        self.summary = summary
        self.build = build


def target(word: str | None) -> dict[str, str]:
    if word is None:
        return {}
    ref = word.removeprefix("@").strip("[]")
    return {"ref": ref} if ref[:1] == "e" and ref[1:].isdecimal() else {"selector": word}


def text(word: str) -> str:
    """The word itself, or for `-` standard input without its last line break."""
    if word != "-":
        return word
    raw = sys.stdin.buffer.read(MAX_INPUT + 1)
    if len(raw) > MAX_INPUT:
        raise UsageError(f"Standard input is over the limit of {MAX_INPUT >> 20} MB.")
    try:
        return raw.decode("utf-8-sig").replace("\r\n", "\n").removesuffix("\n")
    except UnicodeDecodeError:
        raise UsageError("Standard input is not UTF-8 text.") from None


def from_json(word: str, what: str) -> Any:
    import json

    try:
        return json.loads(text(word))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{what} is not valid JSON: {error}.") from None


def _steps(given: Given) -> dict[str, Any]:
    steps = from_json(given["steps"], "STEPS")
    return {"steps": [steps] if isinstance(steps, dict) else steps}


def _step(action: str, given: Given, **more: object) -> dict[str, Any]:
    step = {"action": action, **target(given.get("target")), **more}
    return {"steps": [{key: value for key, value in step.items() if value is not None}]}


def _plain(given: Given) -> dict[str, Any]:
    """Each word and option is the argument of its name. The daemon reads numbers from text."""
    found: dict[str, Any] = target(given.get("target"))
    for key, value in given.items():
        if key not in ("target", "tab", "session", "profile", "json"):
            first, *rest = key.split("-")
            found[first + "".join(map(str.title, rest))] = value or True
    return found


def _act(
    action: str, usage: str, summary: str, more: Callable[[Given], dict[str, Any]] = lambda _: {}
) -> Form:
    return Form("camofox_act", usage + ACTING, summary, lambda a: _step(action, a, **more(a)))


def _drop(given: Given) -> dict[str, Any]:
    return {"to": next(iter(target(given["onto"]).values()))}


def _awaited(given: Given) -> dict[str, Any]:
    found = {"text": given.get("words"), "url": given.get("url"), "gone": _on(given, "gone")}
    return found | target(given.get("for")) | {"timeout": number(given, "timeout")}


def _emulated(given: Given) -> dict[str, Any]:
    found = _plain(given)
    if "online" in found:
        found["offline"] = not found.pop("online")
    if "geolocation" in found:
        found["geolocation"] = dict(
            zip(("latitude", "longitude"), given["geolocation"].split(","), strict=False)
        )
    if "permissions" in found:
        found["permissions"] = given["permissions"].split(",")
    return found


def _part(given: Given) -> dict[str, Any]:
    return {"query": given.get("query"), "offset": number(given, "offset")}


def _on(given: Given, switch: str) -> bool | None:
    return switch in given or None


TAB = " [--tab=TAB]"
ACTING = " [--view=VIEW]" + TAB
PART = " [--query=WORDS] [--offset=N]"
BROWSING = {
    "open": Form(
        "camofox_create_tab", "URL [--view=VIEW]", "Open a URL in a new tab", lambda a: {"url": a["url"]}
    ),
    "goto": Form("camofox_navigate", "URL" + ACTING, "Go to a URL in a tab", lambda a: {"url": a["url"]}),
    "snapshot": Form(
        "camofox_snapshot",
        "[TARGET]" + PART + TAB,
        "Show the page's elements and their refs",
        lambda a: {"screenshot": False, **target(a.get("target")), **_part(a)},
    ),
    "click": Form("camofox_click", "TARGET" + ACTING, "Click an element", lambda a: target(a["target"])),
    "type": Form(
        "camofox_type",
        "TARGET TEXT [--enter] [--secret]" + ACTING,
        "Type into a field",
        lambda a: {
            **target(a["target"]),
            "text": text(a["text"]),
            "pressEnter": _on(a, "enter"),
            "secret": _on(a, "secret"),
        },
    ),
    "press": _act(
        "press", "KEY [TARGET]", "Press a key, such as Enter or Control+a", lambda a: {"text": a["key"]}
    ),
    "select": _act("select", "TARGET OPTION", "Choose an option of a list", lambda a: {"text": a["option"]}),
    "check": _act("check", "TARGET", "Tick a checkbox or radio button"),
    "uncheck": _act("uncheck", "TARGET", "Clear a checkbox"),
    "hover": _act("hover", "TARGET", "Move the mouse onto an element"),
    "double-click": _act("double_click", "TARGET", "Click twice"),
    "right-click": _act("right_click", "TARGET", "Click with the right button"),
    "drag": _act("drag", "TARGET ONTO", "Drag one element onto another", _drop),
    "upload": _act("upload", "TARGET FILE", "Give a file to a field", lambda a: {"text": a["file"]}),
    "wait": _act(
        "wait",
        "[WORDS...] [--for=TARGET] [--url=PART] [--gone] [--timeout=MS]",
        "Wait for text, an element or an address",
        _awaited,
    ),
    "accept": _act(
        "accept", "[ANSWER]", "Accept a confirm or prompt dialog", lambda a: {"text": a.get("answer")}
    ),
    "dismiss": _act("dismiss", "", "Dismiss a dialog"),
    "back": _act("back", "", "Go back"),
    "forward": _act("forward", "", "Go forward"),
    "refresh": _act("reload", "", "Load the page again"),
    "scroll": Form(
        "camofox_scroll",
        "[DIRECTION] [AMOUNT]" + ACTING,
        "Scroll down, up, left or right, by an amount of pixels",
        lambda a: {"direction": a.get("direction", "down"), "amount": number(a, "amount")},
    ),
    "act": Form("camofox_act", "STEPS" + ACTING, "Run several steps in one call", _steps),
    "eval": Form(
        "camofox_evaluate",
        "EXPRESSION" + TAB,
        "Run JavaScript in the page",
        lambda a: {"expression": text(a["expression"])},
    ),
    "screenshot": Form(
        "camofox_screenshot",
        "[FILE] [--full] [--ref=REF] [--labels]" + TAB,
        "Save a picture of the page",
        lambda a: {
            "savePath": a.get("file"),
            "fullPage": _on(a, "full"),
            "ref": a.get("ref"),
            "labels": _on(a, "labels"),
        },
    ),
    "read": Form(
        "camofox_read",
        "[REF] [--outline]" + PART + TAB,
        "Show the page as Markdown",
        lambda a: {"view": "outline" if "outline" in a else None, "ref": a.get("ref"), **_part(a)},
    ),
    "tabs": Form("camofox_list_tabs", "", "List the session's tabs", lambda _: {}),
    "close": Form("camofox_close_tab", "[TAB]" + TAB, "Close a tab", lambda _: {}),
    "fetch": Form(
        "web_fetch",
        "URL [--full]" + PART,
        "Show a URL as Markdown, without a tab",
        lambda a: {"url": a["url"], "full": _on(a, "full"), **_part(a)},
    ),
    "search": Form("web_search", "WORDS...", "Search the web", lambda a: {"query": a["words"]}),
    "links": Form("camofox_links", PART + TAB, "List the page's links", _plain),
    "handoff": Form(
        "pifox_handoff",
        "REASON... [--timeout=SECONDS]" + TAB,
        "Ask a person to pass a CAPTCHA or a login",
        _plain,
    ),
    "borrow": Form(
        "pifox_borrow_tab", "MATCH...", "Take a tab of the user's Chrome, with --profile @chrome", _plain
    ),
    "downloads": Form("camofox_downloads", "", "List the downloaded files", _plain),
}
DEBUGGING = {
    "console": Form(
        "camofox_console",
        "[--level=LEVEL]" + PART + TAB,
        "Show messages, and errors with their source",
        _plain,
    ),
    "network": Form(
        "camofox_network", "[--failed] [--assets]" + PART + TAB, "List requests and WebSockets", _plain
    ),
    "request": Form("camofox_request", "ID" + TAB, "Show a request's headers, body and timing", _plain),
    "response": Form("camofox_response", "ID" + PART + TAB, "Show a response's body", _plain),
    "route": Form(
        "camofox_route",
        "[URL] [--status=N] [--body=BODY] [--content-type=TYPE] [--delay=MS] [--abort] [--clear]" + TAB,
        "Mock, delay or fail the requests that match a glob",
        _plain,
    ),
    "emulate": Form(
        "camofox_emulate",
        "[--device=NAME] [--color-scheme=SCHEME] [--reduced-motion] [--offline] [--online] [--geolocation=LAT,LON]"
        " [--permissions=NAMES] [--clear]" + TAB,
        "Emulate a phone, dark mode, no network or a place",
        _emulated,
    ),
    "viewport": Form("camofox_viewport", "WIDTH HEIGHT" + TAB, "Resize the viewport", _plain),
    "inspect": Form("camofox_inspect", "TARGET" + TAB, "Show an element's box, styles and markup", _plain),
    "audit": Form("camofox_audit", "[TARGET]" + PART + TAB, "Find accessibility faults", _plain),
    "compare": Form(
        "camofox_compare",
        "BASELINE [--ref=REF] [--full-page]" + TAB,
        "Compare the page with a saved screenshot",
        _plain,
    ),
    "pdf": Form("camofox_pdf", "[SAVE-PATH]" + TAB, "Save the page as a PDF", _plain),
    "trace": Form(
        "camofox_trace",
        "ACTION [--animation=FILE] [--test=FILE]",
        "Start or stop a record of the session",
        _plain,
    ),
}
FORMS = BROWSING | DEBUGGING
