"""What every provider is given, and the HTTP request that most of them make."""

import re
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import trio

from pifoxd.browser.interface import Page
from pifoxd.common.config import Settings
from pifoxd.common.hosts import is_loopback
from pifoxd.common.protocol import VERSION
from pifoxd.fetch.jobs import Hit
from pifoxd.fetch.pool import Pool

if TYPE_CHECKING:
    import httpx

Recency = Literal["day", "week", "month", "year"]
Pages = AsyncGenerator[list[Hit]]
MAX_BYTES = 8 << 20


class Failure(Exception):
    """Why a provider gave nothing. The text follows the provider's name."""


@dataclass
class Search:
    query: str
    count: int
    page: int
    recency: Recency | None
    settings: Settings
    pool: Pool
    browser: Callable[[], Awaitable[object]]
    scratch: Callable[[], AbstractAsyncContextManager[Page]]
    notes: list[str] = field(default_factory=list)


def without_bangs(query: str, bang: str = r"[!\\]\S*|\S+!") -> str:
    """Quotes the words with which an engine would send the query on to another site."""
    return " ".join(f'"{word}"' if re.fullmatch(bang, word) else word for word in query.split())


def unrecognised(what: str = "page") -> Failure:
    return Failure(f"sent a {what} that PiFox does not recognise; its format may have changed.")


def check(status: int) -> None:
    if status == 429:
        raise Failure("is limiting the rate of searches (HTTP 429); wait before the next one.")
    if status >= 500:
        raise Failure(f"is having an outage (HTTP {status}); try again later.")
    if status >= 300:
        raise Failure(f"refused the search (HTTP {status}).")


async def request(method: str, url: str, **options: Any) -> tuple[httpx.Response, str]:
    """The response and its text. It follows no redirect, which could take the query or a token elsewhere."""
    import httpx  # Only now: a daemon that drives its own server has no other use for it.

    try:
        target = httpx.URL(url)
    except httpx.InvalidURL:
        raise Failure("has an address that is not a valid URL; mend it in the settings.") from None
    proxies = not is_loopback(target.host)
    headers = {"User-Agent": f"Mozilla/5.0 (compatible; PiFox/{VERSION})", "Accept-Language": "en, *;q=0.5"}
    try:
        # Loading the certificates takes long enough to hold up other sessions.
        client = await trio.to_thread.run_sync(
            lambda: httpx.AsyncClient(trust_env=proxies, timeout=None, headers=headers)
        )
    except (ImportError, ValueError, OSError) as error:
        raise Failure(f"cannot be reached with these proxy or certificate variables: {error}") from None
    try:
        async with client, client.stream(method, target, **options) as response:
            body = bytearray()
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise Failure(f"sent over {MAX_BYTES >> 20} MB, which is no page of results.")
            return response, body.decode(errors="replace")
    except httpx.HTTPError as error:
        raise Failure(
            f"cannot be reached at {target.netloc.decode()}: {error or type(error).__name__}."
        ) from None
