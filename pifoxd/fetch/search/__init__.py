"""Web search: ask the chosen providers in turn, and tidy what the first one that works gives.

A provider is an async generator of pages of hits, which raises `Failure` when it cannot tell.
"""

import re
from contextlib import aclosing
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import msgspec
import trio

from pifoxd.common.config import Settings
from pifoxd.common.errors import ToolError
from pifoxd.common.hosts import endpoint
from pifoxd.common.http import Failure
from pifoxd.common.quote import harmless
from pifoxd.fetch.jobs import Hit
from pifoxd.fetch.search import duckduckgo, kagi, openai, searxng
from pifoxd.fetch.search.base import Search
from pifoxd.markdown import markup
from pifoxd.policy import rules

MAX_REQUESTS = 10  # For one call to one provider.
# The name in messages, the pages, and the seconds that each page may take.
PROVIDERS = {
    "duckduckgo": ("DuckDuckGo", duckduckgo.pages, 20),
    "searxng": ("SearXNG", searxng.pages, 15),
    "kagi": ("Kagi", kagi.pages, 15),
    "openai": ("OpenAI", openai.pages, 60),
}
_TRACKING = re.compile(r"utm_\w+|gclid|fbclid|msclkid|srsltid")


class Found(msgspec.Struct):
    provider: str
    results: list[Hit]
    notes: list[str]

    def markdown(self) -> str:
        items = [_item(hit) for hit in self.results]
        return "\n\n".join((items or [f"No results from {PROVIDERS[self.provider][0]}."]) + self.notes)


def _item(hit: Hit) -> str:
    heading = f"## {markup.link(markup.label(hit.title), hit.url)}"
    return f"{heading}\n> {hit.description}" if hit.description else heading


async def run(search: Search) -> Found:
    for provider in search.settings.search_provider:
        hits: dict[object, Hit] = {}
        failure = None
        try:
            await _collect(search, provider, hits)
        except Failure as error:
            failure = f"{PROVIDERS[provider][0]} {error}"
        except ToolError as error:
            failure = f"{PROVIDERS[provider][0]} failed: {error.message}"
        results = list(hits.values())[(search.page - 1) * search.count :][: search.count]
        if failure:
            note = f"There may be more: {failure}" if results else failure
            search.notes.append(_tidy(note, search.settings, 600))
        if results or not failure:
            return Found(provider, results, search.notes)
    raise ToolError("search_failed", " ".join(search.notes))


async def _collect(search: Search, provider: str, hits: dict[object, Hit]) -> None:
    """Providers' pages differ in length, so it reads on from the first until the wanted stretch is there."""
    _, pages, seconds = PROVIDERS[provider]
    service = "chatgpt" if provider == "openai" and not search.settings.openai_key else provider
    if (found := endpoint(getattr(search.settings, f"{service}_url") or "")) and (
        reason := rules.of(search.settings).host(*found)
    ):
        raise Failure(f"may not be asked, as {reason}.")
    if provider == "duckduckgo":
        await search.browser()  # Its start, or even its installation, is not the provider's time.
    with trio.move_on_after(seconds) as limit:
        async with aclosing(pages(search)) as source:
            for _ in range(MAX_REQUESTS):
                known = len(hits)
                page: list[Hit] = await anext(source, [])
                for hit in page:
                    url = _tidy(hit.url, search.settings)
                    if key := _identity(url):
                        title = _tidy(hit.title, search.settings, 200) or url[:200]
                        hits.setdefault(key, Hit(title, url, _tidy(hit.description, search.settings, 500)))
                if page and not hits:
                    raise Failure("sent results without addresses; its format may have changed.")
                if len(hits) == known or len(hits) >= search.page * search.count:
                    return
                limit.relative_deadline = seconds
        raise Failure(f"is asked for at most {MAX_REQUESTS} of its pages; narrow the query.")
    raise Failure(f"did not answer within {seconds} s; try again later.")


def _identity(url: str) -> object:
    """The same for two addresses of one page, and None for what is no web address."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.netloc:
        return None
    query = frozenset(pair for pair in parse_qsl(parts.query, True) if not _TRACKING.fullmatch(pair[0]))
    route = parts.fragment if parts.fragment.startswith(("/", "!")) else ""
    return parts.netloc.lower().removeprefix("www."), unquote(parts.path).rstrip("/"), query, route


def _tidy(text: str, settings: Settings, most: int = 4000) -> str:
    """One line, with no secret in it, even if the provider echoed one."""
    for secret in filter(None, (settings.kagi_token, settings.kagi_api_key, settings.openai_key)):
        if len(secret) >= 8:
            text = text.replace(secret, "REDACTED").replace(quote(secret, safe=""), "REDACTED")
    text = harmless(" ".join(text.split()))
    return text if len(text) <= most else f"{text[:most]}…"
