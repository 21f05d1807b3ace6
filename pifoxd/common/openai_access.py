"""How to reach OpenAI: with an API key, or else with the ChatGPT login that pi holds."""

import base64
import subprocess
from typing import NamedTuple

import msgspec
import trio

from pifoxd.common.config import Settings

_PRINT_TOKEN = ("auth", "print-bearer-token", "--provider", "openai-codex")
_PI_SECONDS = 20


class NoAccess(Exception):
    """The text follows "OpenAI"."""


class Access(NamedTuple):
    base: str
    headers: dict[str, str]
    token: str
    is_login: bool  # Its responses come only as streams.

    @property
    def when_rejected(self) -> str:
        if self.is_login:
            return "rejected pi's login; sign in again with /login in pi."
        return "rejected the key; check OPENAI_API_KEY."


class _Account(msgspec.Struct):
    chatgpt_account_id: str


class _Claims(msgspec.Struct):
    account: _Account = msgspec.field(name="https://api.openai.com/auth")


async def find(settings: Settings) -> Access:
    if key := settings.openai_key:
        return Access(
            settings.openai_url.rstrip("/"), {"Authorization": f"Bearer {key}"}, key, is_login=False
        )
    try:
        # pi renews the token, so its file is not ours to read.
        with trio.fail_after(_PI_SECONDS):
            printed = await trio.run_process(
                [settings.pi, *_PRINT_TOKEN], capture_stdout=True, stderr=subprocess.DEVNULL
            )
        token = printed.stdout.decode("ascii").strip()
        claims = msgspec.json.decode(base64.urlsafe_b64decode(token.split(".")[1] + "=="), type=_Claims)
    except (
        OSError,
        ValueError,
        IndexError,
        msgspec.DecodeError,
        subprocess.CalledProcessError,
        trio.TooSlowError,
    ):
        raise NoAccess(
            "has no key or login; set OPENAI_API_KEY, or sign in to ChatGPT with /login in pi."
        ) from None
    headers = {
        "Authorization": f"Bearer {token}",
        "chatgpt-account-id": claims.account.chatgpt_account_id,
        "originator": "pi",
        "OpenAI-Beta": "responses=experimental",
    }
    return Access(settings.chatgpt_url.rstrip("/"), headers, token, is_login=True)
