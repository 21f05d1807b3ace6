"""Tell a bot challenge or a login wall from the page that was asked for.

A wall stands in place of content, so a page with an article in it is none, whatever it holds besides. Headers,
frames and markup come first, as they are the same in every language. Words are the last resort.
"""

import re
from urllib.parse import unquote, urlsplit

from pifoxd.common.wall_signs import Signs

_REFUSALS = {202, 401, 403, 405, 406, 429, 503}
_SHORT = 700  # Characters of visible text.
_SHORT_IF_REFUSED = 3000
_LITTLE_PROSE = 350

# By the services' own names, which they do not translate.
_FRAMES = re.compile(
    r"//[^/]*(captcha-delivery\.com|challenges\.cloudflare\.com|hcaptcha\.com|arkoselabs\.com|funcaptcha\.com)/"
    r"|/recaptcha/(?!.*size=invisible)|/_Incapsula_Resource|^[^?]*captcha"
)
_MARKUP = {
    "bot check": re.compile(
        r"^(challenge-(running|stage|error-text|platform)|cf-(browser-verification|challenge-running)|anubis_challenge"
        r"|sec-(if-)?cpt-(if|container)|ddg-captcha|js_challenge)$|/challenge-platform/.*orchestrate"
        r"|\.awswaf\.com/.*challenge\.js|/\.well-known/(ddos-guard|vercel/security)/|/_sec/cp_challenge/"
    ),
    "CAPTCHA": re.compile(
        r"^(cf-turnstile|challenge-form)$|^(?!grecaptcha-|.*\.js\b).*captcha", re.IGNORECASE
    ),
    "bot block": re.compile(r"^cf-error-details$"),
}
_TITLE = re.compile(
    r"(just a moment|one moment, please|checking your browser|human verification|pardon our interruption"
    r"|are you a (robot|human)|robot check|robot or human|bot verification|making sure you.re not a bot"
    r"|vercel security checkpoint|ddos-guard|attention required! \| cloudflare"
    r"|(\w+ - )?please wait for verification)\W*"
)
_WORDS = {
    "CAPTCHA": re.compile(
        r"(complete|solve|enter) (the|this) (following )?(\w*captcha|security check|challenge|puzzle)"
        r"|(enter|type) the characters you see|press (&|and) hold|select all (squares|images)"
        r"|(verify|confirm|prove) (that )?you( a|.)re (a human|human|not a (ro)?bot)|are you a robot"
    ),
    "bot check": re.compile(
        r"checking (if the site connection is secure|your browser)|verifying (you are human|your browser)"
        r"|enable javascript and cookies to continue|needs to review the security of your connection"
        r"|performing security verification|making sure you.re not a bot|please wait for verification"
        r"|enable js and disable any ad ?blocker|your request is being verified"
    ),
    "bot block": re.compile(
        r"you( have|.ve) been blocked|unusual traffic from your|made us think you were a bot"
        r"|incapsula incident id|access to this page has been denied"
        r"|you don.t have permission to access .{0,300} reference #"
    ),
}
_QUOTED = re.compile(r'["“„«][^"“”«»]{1,80}["”“»]')

_SIGN_IN = re.compile(r"\b(sign|log)[ -]?(in|on)\b", re.IGNORECASE)
_SIGN_IN_ADDRESS = re.compile(r"\b(log[_-]?[io]n|sign[_-]?in|sso|oauth2?|auth|authorize|authwall|saml2?)\b")
_SIGN_IN_DEMAND = re.compile(
    r"(sign|log) ?in (is required|required|to (continue|view|read|see|access))"
    r"|(must|need to) (be )?(sign|logg?)(ed)? ?in",
    re.IGNORECASE,
)


def challenge(status: int | None, signs: Signs, *, is_declared: bool = False) -> str | None:
    """The kind: "CAPTCHA", "bot check" or "bot block". `is_declared` is whether a header of the answer said so."""
    text, is_refused = " ".join(signs.text.lower().split()), status in _REFUSALS
    if not is_declared:
        if len(text) > (_SHORT_IF_REFUSED if is_refused else _SHORT):
            return None
        # An article, or a form that has a CAPTCHA among its fields, is what was asked for.
        if not is_refused and (signs.paragraphs > 1 or signs.fields):
            return None
    for kind, names in _MARKUP.items():
        # Cloudflare's page for a server that is down has the markup of its page for a block.
        if any(map(names.search, signs.markup)) and (kind != "bot block" or status == 403):
            return kind
    if any(map(_FRAMES.search, signs.frames)):
        return "CAPTCHA"
    for kind, words in _WORDS.items():
        if words.search(_QUOTED.sub("", text)):
            return kind
    return "bot check" if is_declared or _TITLE.fullmatch(signs.title.strip().lower()) else None


def login_wall(asked: str, landed: str, signs: Signs) -> bool:
    """Whether a page that was reached by way of `asked` wants a login in place of showing its content."""
    text = " ".join(signs.text.split())
    if len(text) > _SHORT_IF_REFUSED:
        return False
    before, after = (f"{url.netloc}{url.path}".lower().rstrip("/") for url in map(urlsplit, (asked, landed)))
    is_sign_in_address = bool(_SIGN_IN_ADDRESS.search(after))
    was_sent = is_sign_in_address and not _SIGN_IN_ADDRESS.search(before)
    # A site that turns a visitor away names the page to go back to.
    path = urlsplit(asked).path
    will_return = before != after and len(path) > 1 and path in unquote(urlsplit(landed).query)
    if signs.passwords:
        if was_sent or will_return:
            return True
        if signs.paragraphs > 1 and not signs.is_login_over:
            return False
        is_named = _SIGN_IN_ADDRESS.fullmatch(after.rpartition("/")[2]) or _SIGN_IN.match(signs.title)
        is_alone = signs.prose < _LITTLE_PROSE or _SIGN_IN.search(signs.title)
        return bool(is_named or (is_alone and not signs.is_login_aside))
    if was_sent:
        return will_return or bool(_SIGN_IN.search(f"{signs.title} {text}"))
    return len(text) < _LITTLE_PROSE and not signs.paragraphs and bool(_SIGN_IN_DEMAND.search(text))
