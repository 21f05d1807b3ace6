"""OpenAI's hosted search. Only pages that the search cited become results, never the model's own links."""

import re

import msgspec

from pifoxd.common import openai_access
from pifoxd.common.http import Failure, request
from pifoxd.fetch.jobs import Hit
from pifoxd.fetch.search.base import Pages, Search, check, unrecognised

_LINK = re.compile(r"\(?\[[^\]]*\]\([^)]*\)\)?")


class _Citation(msgspec.Struct):
    type: str
    url: str = ""
    title: str = ""
    start_index: int = 0


class _Content(msgspec.Struct):
    text: str = ""
    annotations: list[_Citation] = []


class _Item(msgspec.Struct):
    type: str
    status: str | None = None
    content: list[_Content] | None = None


class _Error(msgspec.Struct):
    message: str = ""
    code: str | None = None


class _Answer(msgspec.Struct):
    status: str = ""
    output: list[_Item] = []
    error: _Error | None = None


class _Event(msgspec.Struct):
    type: str
    item: _Item | None = None
    response: _Answer | None = None


def _from_stream(text: str) -> _Answer:
    """The last event has the status, but need not repeat the items."""
    answer, items = _Answer(), []
    for data in re.findall(r"^data: *(\{.*)", text, re.MULTILINE):
        event = msgspec.json.decode(data, type=_Event)
        answer = event.response or answer
        if event.item and event.type == "response.output_item.done":
            items.append(event.item)
    answer.output = items or answer.output
    return answer


async def pages(search: Search) -> Pages:
    settings = search.settings
    try:
        access = await openai_access.find(settings, search.borrow_openai)
    except openai_access.NoAccess as error:
        raise Failure(str(error)) from None
    if search.page > 1:
        raise Failure("has only one page of results; raise count instead.")
    since = f" Use only pages from the past {search.recency}." if search.recency else ""
    body = {
        "model": settings.openai_model,
        "tools": [{"type": "web_search"}],
        "tool_choice": "required",
        "store": False,
        "instructions": f"Search the web for the user's query, and list the {search.count} best pages. Give each"
        f" one line: a sentence on what it says, then its citation. Write nothing else.{since}",
        "input": [{"role": "user", "content": [{"type": "input_text", "text": search.query}]}],
        "stream": access.is_login,
    }
    response, text = await request("POST", f"{access.base}/responses", json=body, headers=access.headers)
    if response.status_code == 401:  # Its own message quotes part of the key.
        raise Failure(access.when_rejected)
    try:
        is_stream = access.is_login and response.is_success
        answer = _from_stream(text) if is_stream else msgspec.json.decode(text, type=_Answer)
    except msgspec.DecodeError, RecursionError:
        answer = _Answer()
    if answer.error and answer.error.code == "insufficient_quota":
        raise Failure("says that the key's quota is used up; check its billing.")
    if answer.error and response.status_code < 429:
        raise Failure(f"refused the search: {answer.error.message.replace(access.token, 'REDACTED')}")
    check(response.status_code)
    hits = [
        Hit(
            citation.title,
            re.sub(r"[?&]utm_source=(openai|chatgpt\.com)$", "", citation.url),
            _said(part, citation),
        )
        for item in answer.output
        for part in item.content or ()
        for citation in part.annotations
        if citation.type == "url_citation"
    ]
    if not answer.output:
        raise unrecognised("reply")
    searched = any(item.type == "web_search_call" and item.status == "completed" for item in answer.output)
    if not hits and not (searched and answer.status == "completed"):
        raise Failure("did not finish a search; try again, or set another PIFOX_OPENAI_MODEL.")
    yield hits


def _said(part: _Content, citation: _Citation) -> str:
    """The line that leads up to a citation."""
    line = _LINK.sub("", part.text[: citation.start_index]).rstrip("( \n").rpartition("\n")[2]
    return re.sub(r"^\s*(?:[-*]|\d+\.)\s+", "", line)
