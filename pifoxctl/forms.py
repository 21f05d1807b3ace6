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


def _step(action: str, given: Given, text: str) -> dict[str, Any]:
    return {"steps": [{"action": action, **target(given.get("target")), "text": text}]}


def _part(given: Given) -> dict[str, Any]:
    return {"query": given.get("query"), "offset": number(given, "offset")}


def _on(given: Given, switch: str) -> bool | None:
    return switch in given or None


TAB = " [--tab=TAB]"
PART = " [--query=WORDS] [--offset=N]"
FORMS = {
    "open": Form("camofox_create_tab", "URL", "Open a URL in a new tab", lambda a: {"url": a["url"]}),
    "goto": Form("camofox_navigate", "URL" + TAB, "Go to a URL in a tab", lambda a: {"url": a["url"]}),
    "snapshot": Form(
        "camofox_snapshot",
        "[TARGET]" + PART + TAB,
        "Show the page's elements and their refs",
        lambda a: {"screenshot": False, **target(a.get("target")), **_part(a)},
    ),
    "click": Form("camofox_click", "TARGET" + TAB, "Click an element", lambda a: target(a["target"])),
    "type": Form(
        "camofox_type",
        "TARGET TEXT [--enter]" + TAB,
        "Type into a field",
        lambda a: {**target(a["target"]), "text": text(a["text"]), "pressEnter": _on(a, "enter")},
    ),
    "press": Form(
        "camofox_act",
        "KEY [TARGET]" + TAB,
        "Press a key, such as Enter or Control+a",
        lambda a: _step("press", a, a["key"]),
    ),
    "select": Form(
        "camofox_act",
        "TARGET OPTION" + TAB,
        "Choose an option of a list",
        lambda a: _step("select", a, a["option"]),
    ),
    "scroll": Form(
        "camofox_scroll",
        "[DIRECTION] [AMOUNT]" + TAB,
        "Scroll down, up, left or right, by an amount of pixels",
        lambda a: {"direction": a.get("direction", "down"), "amount": number(a, "amount")},
    ),
    "act": Form("camofox_act", "STEPS" + TAB, "Run several steps in one call", _steps),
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
}
