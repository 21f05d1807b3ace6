"""SearXNG's JSON API, which its predecessor searx has too."""

import re
from itertools import count
from typing import Any

import msgspec

from pifoxd.common.http import Failure, request
from pifoxd.common.wall_signs import Signs
from pifoxd.fetch.jobs import Hit
from pifoxd.fetch.search.base import Pages, Search, check, unrecognised, without_bangs
from pifoxd.policy import walls


class _Result(msgspec.Struct):
    url: str | None = None
    title: str | None = None
    content: str | None = None


class _Answer(msgspec.Struct):
    results: list[_Result]
    unresponsive_engines: list[list[Any]] = []


async def pages(search: Search) -> Pages:
    base = search.settings.searxng_url
    if not base:
        raise Failure("has no address; set PI_SEARCH_SEARXNG_URL.")
    if not re.match(r"https?://", base, re.IGNORECASE):
        raise Failure("needs an address that starts with http:// or https://; mend PI_SEARCH_SEARXNG_URL.")
    # People paste the address of a page of results as often as the instance's own.
    url = re.split(r"[?#]", base)[0].rstrip("/").removesuffix("/search") + "/search"
    params = {"q": without_bangs(search.query, r"!!\S*"), "format": "json"}
    if search.recency:
        params["time_range"] = search.recency
    for number in count(1):
        response, text = await request("GET", url, params={**params, "pageno": number})
        status = response.status_code
        if status == 429:
            raise Failure(
                "is limiting the rate of searches (HTTP 429). Its limiter allows four an hour as JSON; "
                "add this machine to pass_ip in its limiter.toml."
            )
        if walls.challenge(status, Signs(text=re.sub(r"<[^<>]*>", " ", text[:20_000]))):
            raise Failure("is behind a bot challenge; use an instance that allows programs.")
        if status == 403:
            raise Failure("has its JSON format disabled; add json to search.formats in its settings.yml.")
        if status == 401:
            raise Failure("wants a login; put user:password@ in its address.")
        if response.is_redirect:
            raise Failure(
                "redirected the search, which PiFox does not follow; set the instance's final address."
            )
        check(status)
        try:
            answer = msgspec.json.decode(text, type=_Answer)
        except msgspec.DecodeError, RecursionError:
            raise unrecognised("reply") from None
        if not answer.results and answer.unresponsive_engines:
            down = ", ".join(": ".join(map(str, engine)) for engine in answer.unresponsive_engines)
            raise Failure(f"is having an outage of its engines ({down[:300]}); try again later.")
        yield [Hit(result.title or "", result.url or "", result.content or "") for result in answer.results]
