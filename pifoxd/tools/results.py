"""From a reply or an error to an MCP result: masked, and within bounds."""

import base64
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import structlog

from pifoxd.browser.errors import BrowserError
from pifoxd.common import files
from pifoxd.common.errors import ToolError
from pifoxd.policy.masking import MASK
from pifoxd.tabs.input import wording
from pifoxd.tools.call import Call
from pifoxd.tools.registry import Reply, Tool

log = structlog.get_logger()
MAX_DATA = 1 << 20  # bytes of JSON
MAX_LINES = 2000
_MASKED = re.compile(f"(?<!{MASK[0]}){MASK}(?!{MASK[0]})")
# What stands under these keys is ours, and a password that happens to be part of it is no leak.
_OWN_KEYS = frozenset(
    {"tabId", "ref", "path", "code", "reason", "state", "kind", "level", "method", "contentType", "wall"}
)


@dataclass
class Result:
    text: str
    data: dict[str, Any]
    images: list[dict[str, str]]
    outcome: str  # `ok`, or the error's code

    def as_mcp(self) -> dict[str, Any]:
        result = {
            "content": [{"type": "text", "text": self.text}, *self.images],
            "structuredContent": self.data,
        }
        return result if self.outcome == "ok" else result | {"isError": True}


def of_reply(call: Call, tool: Tool, reply: Reply[Any]) -> Result:
    text, data = _hide_passwords(call, tool, reply.text), msgspec.to_builtins(reply.data)
    if reply.verbatim:
        text = f"{text}\n{call.tabs.private.hide(reply.verbatim)}".strip()
        data = call.tabs.private.hide_within(data, _OWN_KEYS)
    elif tool.page_text != "none":
        data = call.masker(reply.text).hide_within(data, _OWN_KEYS)
    images = [
        {"type": "image", "mimeType": kind, "data": base64.b64encode(image).decode()}
        for kind, image in reply.images
    ]
    return Result(text, data, images, "ok")


def of_error(call: Call, tool: Tool, error: ToolError) -> Result:
    notes = call.own_tab.take_notes() if call.own_tab else []
    text = "\n".join(filter(None, [error.message, wording.summary(call.outcomes), *notes, error.view]))
    details = call.masker(text).hide_within(error.details, _OWN_KEYS)
    details = {"code": error.code, "message": _hide_passwords(call, tool, error.message), **details}
    if call.outcomes:
        details["ran"] = len(call.outcomes)
    return Result(_hide_passwords(call, tool, text), {"error": details}, [], error.code)


def finish(call: Call, result: Result, warnings: list[str]) -> None:
    """Puts the warnings first, hides the stored secrets, and cuts what is too long."""
    result.text = "\n".join([*warnings, result.text])
    if call.settings.secrets:
        result.text, result.data = (
            call.stored_secrets.hide(result.text),
            call.stored_secrets.hide(result.data),
        )
    if (call.session.passwords.traces or call.settings.secrets) and _MASKED.search(result.text):
        result.text = f"{MASK} stands for a password or the like.\n{result.text}"
    result.text = _bounded(result.text, call.settings.home, call.client.room)
    result.data = _bounded_data(result.data, call.settings.home)


def as_error(failure: Exception) -> ToolError:
    """What a client is told of any exception."""
    while isinstance(failure, ExceptionGroup):
        failure = failure.exceptions[0]
    if isinstance(failure, ToolError):
        return failure
    if isinstance(failure, BrowserError):
        return failure.as_error()
    if isinstance(failure, OSError):
        return ToolError(
            "storage", f"{failure.filename or 'A file'}: {failure.strerror}; mend that and try again."
        )
    log.error("tool failed", exc_info=failure)
    return ToolError("internal", "PiFox has a fault here; `pifoxctl logs` has the details.")


def _hide_passwords(call: Call, tool: Tool, text: str) -> str:
    if tool.page_text == "quoted":
        return call.masker(text).hide_quoted(text)
    return call.masker(text).hide(text) if tool.page_text == "prose" else text


def _bounded_data(data: dict[str, Any], home: Path) -> dict[str, Any]:
    """Past the limit, the large members are only in the file that `dataPath` names."""
    whole = msgspec.json.encode(data)
    if len(whole) <= MAX_DATA:
        return data
    share = MAX_DATA // (len(data) + 1)
    small = {key: value for key, value in data.items() if len(msgspec.json.encode(value)) < share}
    try:
        return small | {"dataPath": str(files.save(home, "result.json", whole))}
    except OSError as error:
        return small | {"dataError": f"The rest could not be saved: {error.strerror}."}


def _bounded(text: str, home: Path, room: int) -> str:
    data = text.encode()
    if len(data) <= room and data.count(b"\n") < MAX_LINES:
        return text
    try:
        rest = f"all of it is in {files.save(home, 'result.txt', data)}"
    except OSError as error:
        rest = f"the rest could not be saved: {error.strerror}"
    note = f"\nCut, as it has {len(data)} bytes; {rest}"
    lines = data[: room - len(note.encode()) - 8].split(b"\n")[: MAX_LINES - 2]
    start = b"\n".join(lines).decode(errors="ignore")
    if start.count("<page>") > start.count("</page>"):
        start += "\n</page>"
    return start + note
