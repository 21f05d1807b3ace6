"""Kagi's HTML search, with the user's session. The token travels only in a cookie."""

import re
from itertools import count

from pifoxd.fetch.jobs import Hits, Scrape
from pifoxd.fetch.search.base import Failure, Pages, Search, check, request, unrecognised, without_bangs

_SINCE = {"day": 1, "week": 2, "month": 3, "year": 4}
_RENEW = "set KAGI_TOKEN to the session link from Kagi's settings."


async def pages(search: Search) -> Pages:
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
        response, html = await request(
            "GET", url, params=params | batch, headers={"Cookie": f"kagi_session={token}"}
        )
        status = response.status_code
        sent_to = response.headers.get("location", "") if response.is_redirect else ""
        page = await search.pool.run(Scrape("kagi", html), Hits)
        if page.why_none == "challenge" or "/turnstile" in sent_to:
            raise Failure("blocked the search with a bot challenge; wait, or use another provider.")
        to_sign_in = re.search("/(signin|welcome)", sent_to)
        if status in (401, 403) or to_sign_in or page.why_none == "signed_out":
            raise Failure(f"rejected the token; {_RENEW}")
        check(status)
        if not page.hits and page.why_none != "no_match":
            raise unrecognised()
        yield page.hits
