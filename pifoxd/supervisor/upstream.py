"""The user's own proxy, by `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. Loopback never goes to it."""

import base64
import re
import ssl
from contextlib import suppress
from urllib.parse import SplitResult, unquote, urlsplit

import trio

from pifoxd.common import hosts
from pifoxd.common.config import Settings

ANSWER_SECONDS = 30
MOST_HEAD = 1 << 20
_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}
_REQUEST = re.compile(rb"([A-Z]+) (/\S*) (HTTP/1\.1\r\n.*?\r\n)\r\n", re.DOTALL)


class Refused(Exception):
    """With the reason for an agent."""


class Upstream:
    def __init__(self, settings: Settings) -> None:
        given = settings.https_proxy, settings.http_proxy or settings.https_proxy
        self._secure, self._plain = (
            url and urlsplit(url if "://" in url else f"http://{url}") for url in given
        )
        names = [name for entry in settings.no_proxy for name in entry.split()]
        self._spares_all = "*" in names
        self._spared = []
        for name in names:
            with suppress(ValueError):  # The variable is other programs' too, and they read other forms.
                self._spared.append(hosts.pattern(name))

    @property
    def is_set(self) -> bool:
        return bool(self._plain)

    def takes(self, host: str, port: int) -> bool:
        is_spared = self._spares_all or any(one.matches(host, port) for one in self._spared)
        return self.is_set and not (hosts.is_loopback(host) or is_spared)

    async def open(
        self, host: str, port: int, client: trio.abc.Stream
    ) -> tuple[trio.abc.Stream | None, bytes]:
        """A stream, and what to send on it first. No stream if no proxy is set for what the browser begins with."""
        first = bytes(await client.receive_some())
        is_plain = first[:1] != b"\x16"
        if not (proxy := self._plain if is_plain else self._secure):
            return None, first
        if is_plain:
            first = await _head(client, first)
        authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        stream = await _connect(proxy)
        try:
            with trio.fail_after(ANSWER_SECONDS):
                if proxy.scheme.startswith("socks"):
                    await _ask_socks(stream, proxy, host, port)
                elif (asked := _REQUEST.match(first)) and b"\nupgrade:" not in asked[3].lower():
                    return stream, _for_proxy(asked, authority, proxy) + first[asked.end() :]
                else:
                    await _ask_tunnel(stream, proxy, authority)
        except BaseException as error:
            await trio.aclose_forcefully(stream)
            if isinstance(error, trio.TooSlowError | trio.BrokenResourceError):
                raise Refused(f"the proxy at {proxy.hostname} gave no answer") from None
            raise
        return stream, first


async def _connect(proxy: SplitResult) -> trio.abc.Stream:
    try:
        stream = await trio.open_tcp_stream(proxy.hostname or "", proxy.port or _PORTS[proxy.scheme])
    except OSError, ValueError:
        raise Refused(f"the proxy at {proxy.hostname} cannot be reached") from None
    if proxy.scheme == "https":
        return trio.SSLStream(
            stream, ssl.create_default_context(), server_hostname=proxy.hostname, https_compatible=True
        )
    return stream


async def _head(stream: trio.abc.Stream, data: bytes = b"") -> bytes:
    while b"\r\n\r\n" not in data:
        if len(data) > MOST_HEAD or not (more := await stream.receive_some()):
            raise trio.BrokenResourceError
        data += more
    return data


def _authorization(proxy: SplitResult) -> bytes:
    login = f"{unquote(proxy.username or '')}:{unquote(proxy.password or '')}".encode()
    return b"Proxy-Authorization: Basic %s\r\n" % base64.b64encode(login) if proxy.username else b""


def _for_proxy(asked: re.Match[bytes], authority: str, proxy: SplitResult) -> bytes:
    """Many proxies open no tunnel to port 80. Only this request is rewritten, so its connection ends with it."""
    headers = re.sub(rb"(?im)^connection:.*\n", b"", asked[3]) + _authorization(proxy)
    url = b"http://" + authority.removesuffix(":80").encode() + asked[2]
    return b"%s %s %sConnection: close\r\n\r\n" % (asked[1], url, headers)


async def _ask_tunnel(stream: trio.abc.Stream, proxy: SplitResult, authority: str) -> None:
    await stream.send_all(
        f"CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n".encode() + _authorization(proxy) + b"\r\n"
    )
    status = (await _head(stream))[9:12].decode("ascii", "replace")
    if not status.startswith("2"):
        raise Refused(f"the proxy at {proxy.hostname} answered {status}")


async def _ask_socks(stream: trio.abc.Stream, proxy: SplitResult, host: str, port: int) -> None:
    async def ask(message: bytes, wanted: int) -> None:
        await stream.send_all(message)
        if (await stream.receive_some())[1:2] != bytes([wanted]):
            raise Refused(f"the proxy at {proxy.hostname} refused")

    def counted(text: str) -> bytes:
        return bytes([len(data := text.encode()[:255])]) + data

    method = 2 if proxy.username else 0
    await ask(bytes([5, 1, method]), method)
    if proxy.username:
        await ask(b"\1" + counted(unquote(proxy.username)) + counted(unquote(proxy.password or "")), 0)
    await ask(b"\5\1\0\3" + counted(host) + port.to_bytes(2), 0)
