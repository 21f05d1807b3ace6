"""A page's requests and console messages as lines. Credentials are masked."""

import re
from collections.abc import Callable
from urllib import parse

from pifoxd.browser.activity import CALLED_OFF, Event
from pifoxd.browser.interface import Page
from pifoxd.common.quote import address, quote
from pifoxd.policy.masking import MASK, hide_credentials

Hide = Callable[[str], str]
SHORTEST_COOKIE = 10  # a shorter value is a preference, such as `dark`, and would match ordinary text


async def masker(page: Page | None, profile: str, hide: Hide) -> Hide:
    """Adds to `hide` the cookies of the hosts that a page has asked, and whatever is named like a credential."""
    cookies: set[str] = set()
    if page and page.capabilities.reports_traffic:
        hosts = {f".{_host(one.url)}" for one in page.activity.requests.values()} | {
            f".{_host(page.activity.url)}"
        }
        for domain, value in await page.browser.cookies(profile):
            if len(value) >= SHORTEST_COOKIE and any(
                host.endswith(f".{domain.lstrip('.')}") for host in hosts
            ):
                cookies |= {value, value.strip('"'), parse.unquote(value), parse.quote(value, safe="")}
    longest_first = sorted(cookies, key=len, reverse=True)

    def mask(text: str) -> str:
        for value in longest_first:
            text = text.replace(value, MASK)
        return hide_credentials(hide(text))

    return mask


def _host(url: str) -> str:
    return re.sub(r".*@|:\d+$", "", url.partition("://")[2].partition("/")[0])


def request_line(request: Event, mask: Hide) -> str:
    outcome = [str(request.status)] if request.status else []
    if request.error and not (request.status and CALLED_OFF.search(request.error)):
        outcome.append(f"failed {quote(request.error, 100)}")
    elif not request.done:
        outcome.append("open")
    if request.ruled:
        outcome.append("(by a route)")
    return " ".join(
        (f"#{request.id}", address(request.method[:20]), address(mask(request.url)), request.kind, *outcome)
    )


def message_line(message: Event, mask: Hide) -> str:
    return f"{message.kind} {quote(mask(message.text))}"
