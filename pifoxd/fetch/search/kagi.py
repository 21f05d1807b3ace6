"""Kagi: its API if there is a key, else its HTML search with the user's session, whose token goes in a cookie."""

import html
import re
from datetime import date, timedelta
from itertools import count

import msgspec

from pifoxd.common.http import Failure, request
from pifoxd.fetch.jobs import Hit, Hits, Scrape
from pifoxd.fetch.search.base import Pages, Search, check, unrecognised, without_bangs

_SINCE = {"day": 1, "week": 2, "month": 3, "year": 4}
_RENEW = "set KAGI_TOKEN to the session link from Kagi's settings."
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_LAST_PAGE = 10


class _Result(msgspec.Struct):
    url: str
    title: str | None = None
    snippet: str | None = None


class _Data(msgspec.Struct):
    search: list[_Result] | None = None


class _Answer(msgspec.Struct):
    data: _Data


def pages(search: Search) -> Pages:
    return _from_api(search) if search.settings.kagi_api_key else _from_html(search)


async def _from_api(search: Search) -> Pages:
    url = f"{search.settings.kagi_url.rstrip('/')}/api/v1/search"
    headers = {"Authorization": f"Bearer {search.settings.kagi_api_key}"}
    body: dict[str, object] = {"query": search.query, "workflow": "search"}
    if search.recency:
        body["filters"] = {"after": str(date.today() - timedelta(_DAYS[search.recency]))}
    for number in range(1, _LAST_PAGE + 1):
        response, text = await request("POST", url, json=body | {"page": number}, headers=headers)
        if response.status_code in (401, 403):
            raise Failure("rejected the key; check KAGI_API_KEY.")
        check(response.status_code)
        try:
            results = msgspec.json.decode(text, type=_Answer).data.search or []
        except msgspec.DecodeError, RecursionError:
            raise unrecognised("reply") from None
        yield [Hit(_plain(one.title), one.url, _plain(one.snippet)) for one in results]


def _plain(marked: str | None) -> str:
    return html.unescape(re.sub(r"</?(b|strong|em|i|mark)>", "", marked or ""))


async def _from_html(search: Search) -> Pages:
    token = search.settings.kagi_token
    if not token:
        raise Failure(f"has no token; {_RENEW}")
    if not re.fullmatch(r"[\w.~+/=%-]+", token, re.ASCII):
        raise Failure(f"has a token with characters that no token has; {_RENEW}")
    search.pool.warm()
    params: dict[str, object] = {"q": without_bangs(search.query)}
    if search.recency:
        params["dr"] = _SINCE[search.recency]
    url = f"{search.settings.kagi_url.rstrip('/')}/html/search"
    for number in count(1):
        batch = {"batch": number} if number > 1 else {}
        response, text = await request(
            "GET", url, params=params | batch, headers={"Cookie": f"kagi_session={token}"}
        )
        status = response.status_code
        sent_to = response.headers.get("location", "") if response.is_redirect else ""
        page = await search.pool.run(Scrape("kagi", text), Hits)
        if page.why_none == "challenge" or "/turnstile" in sent_to:
            raise Failure("blocked the search with a bot challenge; wait, or use another provider.")
        to_sign_in = re.search("/(signin|welcome)", sent_to)
        if status in (401, 403) or to_sign_in or page.why_none == "signed_out":
            raise Failure(f"rejected the token; {_RENEW}")
        check(status)
        if not page.hits and page.why_none != "no_match":
            raise unrecognised()
        yield page.hits
