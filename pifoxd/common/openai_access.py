"""How to reach OpenAI: with an API key, or else with the key or ChatGPT login that pi holds."""

import base64
import subprocess
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import msgspec
import trio

from pifoxd.common.config import CHATGPT_URL, OPENAI_URL, HttpUrl, Key, Settings

_PRINT_TOKEN = ("auth", "print-bearer-token", "--provider", "openai-codex")
_PI_SECONDS = 20
_NO_ACCESS = "has no key or login; set OPENAI_API_KEY, or sign in to ChatGPT with /login in pi."


class NoAccess(Exception):
    """The text follows "OpenAI"."""


class Credential(msgspec.Struct, rename="camel"):
    """What pi lends for one call."""

    token: Key
    is_login: bool
    url: HttpUrl | None = None  # where pi itself would send it


Borrow = Callable[[], Awaitable[Credential | None]]


class Access(NamedTuple):
    base: str
    headers: dict[str, str]
    token: str
    is_login: bool  # Its responses come only as streams.

    @property
    def when_rejected(self) -> str:
        if self.is_login:
            return "rejected pi's login; sign in again with /login in pi."
        return "rejected the key; check OPENAI_API_KEY, or the one that pi has."


class _Account(msgspec.Struct):
    chatgpt_account_id: str


class _Claims(msgspec.Struct):
    account: _Account = msgspec.field(name="https://api.openai.com/auth")


async def find(settings: Settings, borrow: Borrow) -> Access:
    if settings.openai_key:
        found = Credential(settings.openai_key, is_login=False)
    else:
        found = await borrow() or await _printed_by_pi(settings)
    url, usual = (settings.chatgpt_url, CHATGPT_URL) if found.is_login else (settings.openai_url, OPENAI_URL)
    if url == usual and found.url:
        url = found.url
    headers = {"Authorization": f"Bearer {found.token}"}
    if found.is_login:
        headers |= {
            "chatgpt-account-id": _account(found.token),
            "originator": "pi",
            "OpenAI-Beta": "responses=experimental",
        }
    return Access(url.rstrip("/"), headers, found.token, found.is_login)


async def _printed_by_pi(settings: Settings) -> Credential:
    """For a client other than pi. pi renews the token, so its file is not ours to read."""
    try:
        with trio.fail_after(_PI_SECONDS):
            printed = await trio.run_process(
                [settings.pi, *_PRINT_TOKEN], capture_stdout=True, stderr=subprocess.DEVNULL
            )
        return Credential(printed.stdout.decode("ascii").strip(), is_login=True)
    except OSError, ValueError, subprocess.CalledProcessError, trio.TooSlowError:
        raise NoAccess(_NO_ACCESS) from None


def _account(token: str) -> str:
    try:
        claims = msgspec.json.decode(base64.urlsafe_b64decode(token.split(".")[1] + "=="), type=_Claims)
    except ValueError, IndexError, msgspec.DecodeError:
        raise NoAccess(_NO_ACCESS) from None
    return claims.account.chatgpt_account_id
