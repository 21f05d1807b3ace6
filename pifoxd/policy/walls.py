"""Tell a bot challenge or a login wall from the page that was asked for.

An article about CAPTCHAs uses the same words as a CAPTCHA, so words alone never decide: a wall is also short,
or comes with a status that refuses.
"""

import re
from urllib.parse import urlsplit

_REFUSALS = {202, 401, 403, 405, 406, 429, 503}
_SHORT = 700  # Characters of visible text.
_SHORT_IF_REFUSED = 3000

_TITLE = re.compile(
    r"(just a moment|one moment, please|checking your browser|human verification|pardon our interruption"
    r"|are you a (robot|human)|robot check|robot or human|bot verification|making sure you.re not a bot"
    r"|vercel security checkpoint|ddos-guard|attention required! \| cloudflare)\W*"
)
_KINDS = {
    "CAPTCHA": re.compile(
        r"(complete|solve|enter) (the|this) (following )?(\w*captcha|security check|challenge|puzzle)"
        r"|(enter|type) the characters you see|press (&|and) hold|select all (squares|images)"
        r"|(verify|confirm|prove) (that )?you( a|.)re (a human|human|not a (ro)?bot)|are you a robot"
    ),
    "bot check": re.compile(
        r"checking (if the site connection is secure|your browser)|verifying (you are human|your browser)"
        r"|enable javascript and cookies to continue|needs to review the security of your connection"
        r"|performing security verification|making sure you.re not a bot"
        r"|enable js and disable any ad ?blocker|your request is being verified"
    ),
    "bot block": re.compile(
        r"you( have|.ve) been blocked|unusual traffic from your|made us think you were a bot"
        r"|incapsula incident id|access to this page has been denied"
        r"|you don.t have permission to access .{0,300} reference #"
    ),
}

_SIGN_IN = re.compile(r"\b(sign|log)[ -]?(in|on)\b", re.IGNORECASE)
_SIGN_IN_ADDRESS = re.compile(r"\b(log[_-]?[io]n|sign[_-]?in|sso|oauth2?|auth|authorize|authwall|saml2?)\b")
_SIGN_IN_DEMAND = re.compile(
    r"(sign|log) ?in (is required|required|to (continue|view|read|see|access))"
    r"|(must|need to) (be )?(sign|logg?)(ed)? ?in",
    re.IGNORECASE,
)


def challenge(status: int | None, title: str, text: str) -> str | None:
    """The kind of challenge ("CAPTCHA", "bot check" or "bot block"), from the first few kB of visible text."""
    text = " ".join(text.lower().split())
    if len(text) > (_SHORT_IF_REFUSED if status in _REFUSALS else _SHORT):
        return None
    for kind, words in _KINDS.items():
        if words.search(text):
            return kind
    return "bot check" if _TITLE.fullmatch(title.strip().lower()) else None


def login_wall(asked: str, landed: str, title: str, text: str, *, password_field: bool) -> bool:
    """Whether a page that was reached by way of `asked` wants a login in place of showing its content."""
    text = " ".join(text.split())
    if len(text) > _SHORT_IF_REFUSED:
        return False
    before, after = (f"{url.netloc}{url.path}".lower() for url in map(urlsplit, (asked, landed)))
    sent_to_sign_in = bool(_SIGN_IN_ADDRESS.search(after)) and not _SIGN_IN_ADDRESS.search(before)
    if password_field:
        return sent_to_sign_in or bool(_SIGN_IN.search(title)) or len(text) < _SHORT // 2
    if sent_to_sign_in:
        return bool(_SIGN_IN.search(f"{title} {text}"))
    return len(text) < _SHORT // 2 and bool(_SIGN_IN_DEMAND.search(text))
