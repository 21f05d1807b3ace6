"""HTTP to a camofox that someone else runs."""

from contextlib import suppress
from typing import Any

import httpx
import msgspec

from pifoxd.browser.errors import BrowserRefused, DocumentGone, PageLost
from pifoxd.common import framing, network
from pifoxd.common.config import Settings
from pifoxd.common.errors import ToolError

REQUEST_SECONDS = 70  # camofox itself gives up after 35 s in a tab's queue and 30 s of work


class Health(msgspec.Struct, rename="camel"):
    engine: str = ""
    recovering: bool = False
    active_tabs: int = 0
    consecutive_failures: int = 0  # of navigations, summed over all profiles


class Rejected(Exception):
    """An error status. In production mode camofox hides the text, but not the code."""

    def __init__(self, status: int, code: str, text: str) -> None:
        super().__init__(text.partition("\n")[0])
        self.status, self.code, self.text = status, code, text


class KeyRefused(ToolError):
    pass


FAILURES = (PageLost, DocumentGone, BrowserRefused, Rejected, ToolError)


class _Error(msgspec.Struct):
    error: str = ""
    code: Any = ""


class Rest:
    def __init__(self, url: str, settings: Settings) -> None:
        self.url = str(httpx.URL(url).copy_with(userinfo=b"")).rstrip("/")
        self.api_key = settings.api_key
        self._access_key = settings.access_key
        self._client = httpx.AsyncClient(
            base_url=url,
            trust_env=network.is_remote(url),
            timeout=httpx.Timeout(REQUEST_SECONDS, connect=5),
            # The server drops an idle connection after 5 s, which would look like a lost action.
            limits=httpx.Limits(max_connections=None, keepalive_expiry=2),
        )

    async def send(self, method: str, path: str, *, bearer: str | None = None, **values: Any) -> bytes:
        """The values go in the body of a POST, and else in the query."""
        headers = {"Content-Type": "application/json"}
        if key := bearer or self._access_key:
            headers["Authorization"] = f"Bearer {key}"
        data: Any = {"content": msgspec.json.encode(values)} if method == "POST" else {"params": values}
        try:
            response = await self._client.request(method, path, headers=headers, **data)
        except httpx.HTTPError as error:
            raise PageLost(str(error) or type(error).__name__) from None
        if response.is_success:
            return response.content
        if response.status_code == 401:
            raise KeyRefused(
                "unavailable", f"The camofox at {self.url} refused us; set PIFOX_ACCESS_KEY to its key."
            )
        if response.status_code == 413:
            raise ToolError("limit", "That is more than the adopted camofox takes at once; send less.")
        said = _Error()
        with suppress(msgspec.DecodeError):
            said = framing.decode(response.content, _Error)
        raise Rejected(response.status_code, str(said.code), said.error or f"HTTP {response.status_code}")

    async def json(self, method: str, path: str, **values: Any) -> Any:
        return framing.decode(await self.send(method, path, **values), dict[str, Any])

    async def health(self) -> Health:
        """Raises `PageLost` unless a camofox answers. One that is recovering does so with status 503."""
        try:
            response = await self._client.get("/health", timeout=5)
            health = framing.decode(response.content, Health)
        except httpx.HTTPError as error:
            raise PageLost(str(error) or type(error).__name__) from None
        except msgspec.DecodeError:
            health = Health()
        if health.engine != "camoufox":
            raise PageLost(f"what answers there, with status {response.status_code}, is not camofox")
        return health

    async def aclose(self) -> None:
        await self._client.aclose()
