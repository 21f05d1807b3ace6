"""DuckDuckGo's HTML search, through the browser."""

from urllib.parse import urlencode

import trio

from pifoxd.browser import loading
from pifoxd.common.http import Failure
from pifoxd.fetch import capturing
from pifoxd.fetch.jobs import Hits, Scrape
from pifoxd.fetch.search.base import Pages, Search, check, unrecognised, without_bangs

MAX_QUERY = 499


async def pages(search: Search) -> Pages:
    params = {"q": without_bangs(search.query)}
    if len(params["q"]) > MAX_QUERY:
        raise Failure(f"takes at most {MAX_QUERY} characters; shorten the query.")
    if search.recency:
        params["df"] = search.recency[0]
    search.pool.warm()
    async with search.scratch() as page:
        await loading.load(page, f"{search.settings.duckduckgo_url}?{urlencode(params)}")
        while True:
            found = await search.pool.run(Scrape("duckduckgo", (await capturing.capture(page)).html), Hits)
            status = capturing.status(page) or 200
            if not found.hits:
                if found.why_none == "challenge" or status in (202, 403, 418):
                    raise Failure(
                        "blocked the search as a bot's; wait, or choose another in PI_SEARCH_PROVIDER."
                    )
                check(status)
                if found.why_none != "no_match":
                    raise unrecognised()
            yield found.hits
            # Its own form carries a token without which a further page counts as a bot's request.
            mark = page.activity.mark()
            if not await page.task(bool, "next_results"):
                return
            while page.activity.commits == mark.commits:  # An adopted server tells only when it is asked.
                await trio.sleep(capturing.POLL_SECONDS)
                await loading.settle(page, mark, acted=False)
