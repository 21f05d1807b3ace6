"""One HTTP request to a service, such as a search provider."""

from typing import TYPE_CHECKING, Any

import trio

from pifoxd.common.hosts import is_loopback
from pifoxd.common.protocol import VERSION

if TYPE_CHECKING:
    import httpx

MAX_BYTES = 8 << 20


class Failure(Exception):
    """Why a service gave nothing. The text follows its name."""


class NoAnswer(Failure):
    """The request may have reached it."""


async def request(method: str, url: str, most: int = MAX_BYTES, **options: Any) -> tuple[httpx.Response, str]:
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
                if len(body) > most:
                    raise Failure(f"sent over {most >> 20} MB, which is too much for an answer.")
            return response, body.decode(errors="replace")
    except httpx.HTTPError as error:
        where = f"at {target.netloc.decode()}: {str(error) or type(error).__name__}."
        if isinstance(error, httpx.ConnectError | httpx.ProxyError):
            raise Failure(f"cannot be reached {where}") from None
        raise NoAnswer(f"gave no whole answer {where}") from None
