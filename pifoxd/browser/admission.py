"""Gets a page past what a browser would ask a person about: a certificate, and HTTP authentication."""

import re
from collections.abc import Callable
from contextlib import suppress

import trio

from pifoxd.browser import loading
from pifoxd.browser.activity import Activity, Event
from pifoxd.browser.errors import BrowserError
from pifoxd.browser.interface import Page
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import address, quote

LoginFor = Callable[[str], tuple[str, str] | None]
CERTIFICATE = re.compile(
    r"ERR_CERT|SEC_ERROR|SSL_ERROR_(BAD_CERT|UNKNOWN)|MOZILLA_PKIX|nssBadCert|NS_ERROR_GENERATE_FAILURE"
)
_ASKS_FOR_LOGIN = re.compile(r"\b(basic|digest)\b", re.IGNORECASE)


async def go(page: Page, url: str, login_for: LoginFor) -> None:
    """Like `loading.go`. Only an address that has refused is asked for again."""
    before = page.activity.last_answer()
    try:
        await _past_certificate(page, url)
    except ToolError:
        if not (challenge := _challenge(page.activity, before)):
            raise
        if not login_for(challenge.url):
            raise ToolError("blocked", asks_for_login(challenge), wall="login", status=401) from None
    if (challenge := _challenge(page.activity, before)) and (login := login_for(challenge.url)):
        await _sign_in(page, challenge, login)


def wants_login(answer: Event | None) -> bool:
    return bool(answer and answer.status == 401 and _ASKS_FOR_LOGIN.search(answer.text))


def asks_for_login(answer: Event) -> str:
    return (
        f"{address(_origin(answer.url))} asks for HTTP authentication ({quote(answer.text, 80)}), not a form. "
        "A stored secret for that site with a `user` answers it as you go there; the user can add one to the config."
    )


def _challenge(activity: Activity, before: Event) -> Event | None:
    answer = activity.last_answer()
    return answer if answer.id > before.id and wants_login(answer) else None


def _origin(url: str) -> str:
    return re.sub(r"^(\w+://)(?:[^/]*@)?([^/?#]*).*", r"\1\2", url, flags=re.DOTALL)


async def _sign_in(page: Page, challenge: Event, login: tuple[str, str]) -> None:
    origin = _origin(challenge.url)
    try:
        await page.offer_credentials(origin, login)
        with suppress(ToolError):
            await loading.go(page, challenge.url)
    finally:
        with trio.move_on_after(1, shield=True), suppress(BrowserError, ToolError):
            await page.offer_credentials(origin, None)
    answer = page.activity.last_answer()
    if answer is challenge or wants_login(answer):
        message = f"{address(origin)} asks for HTTP authentication, and has rejected the stored secret."
        raise ToolError("blocked", message, wall="login", status=401)


async def _past_certificate(page: Page, url: str) -> None:
    try:
        return await loading.go(page, url)
    except ToolError as error:
        if not (error.code == "navigation_failed" and CERTIFICATE.search(error.message)):
            raise
        failed = next((one.url for one in reversed(page.activity.requests.values()) if one.main), url)
        if not page.browser.rules.trusts(failed):
            error.message = error.message.replace(
                "check the address.",
                "its certificate cannot be verified. The user can name its host in `insecure_hosts`.",
            )
            raise
        if not await page.accept_certificate(failed):
            raise
    return await loading.go(page, failed)
