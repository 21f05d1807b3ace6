"""Names and proxies, as the browser and our own requests meet them."""

import socket
from urllib.parse import urlsplit

import trio

from pifoxd.common.hosts import is_loopback, within


def is_remote(url: str) -> bool:
    """httpx would send even a request for this machine to `HTTP_PROXY`."""
    return not is_loopback(urlsplit(url).hostname or "")


async def resolve(host: str) -> list[str]:
    """The addresses that a browser would find for a name."""
    if within(host, "localhost"):  # Browsers never ask DNS for these.
        return ["127.0.0.1", "::1"]
    try:
        found = await trio.socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        return []
    return list(dict.fromkeys(str(one[4][0]) for one in found))
