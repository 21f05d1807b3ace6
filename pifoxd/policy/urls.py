"""The addresses that an agent may ask for."""

import re
from urllib.parse import parse_qsl, quote, urlsplit

from pifoxd.common.errors import ToolError

MAX_URL = 1 << 20
MAX_STARS = 4

MACROS = {
    "@google_search": "https://www.google.com/search?q={}",
    "@youtube_search": "https://www.youtube.com/results?search_query={}",
    "@amazon_search": "https://www.amazon.com/s?k={}",
    "@reddit_search": "https://www.reddit.com/search/?q={}",
    "@reddit_subreddit": "https://www.reddit.com/r/{}/",
    "@wikipedia_search": "https://en.wikipedia.org/wiki/Special:Search?search={}",
    "@twitter_search": "https://twitter.com/search?q={}",
    "@yelp_search": "https://www.yelp.com/search?find_desc={}",
    "@spotify_search": "https://open.spotify.com/search/{}",
    "@netflix_search": "https://www.netflix.com/search?q={}",
    "@linkedin_search": "https://www.linkedin.com/search/results/all/?keywords={}",
    "@instagram_search": "https://www.instagram.com/explore/tags/{}",
    "@tiktok_search": "https://www.tiktok.com/search?q={}",
    "@twitch_search": "https://www.twitch.tv/search?term={}",
}
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_LOCAL = re.compile(r"(([\w-]+\.)*localhost|[\d.]+|\[[\da-f:]+\])(:\d+)?([/?#]|$)", re.IGNORECASE)
_TOKEN_NAME = re.compile(
    r"token|^(\w+_)?(code|key|sig|signature|otp|nonce|ticket|secret|pass(word)?|jwt|auth|t|k)$|oobcode|saml",
    re.IGNORECASE,
)
_ONE_TIME = re.compile(
    r"confirm|verif|reset|magic|invit|subscribe|activat|token|log-?in|sign-?in|auth|once|one-?time|redeem|claim|approve|accept",
    re.IGNORECASE,
)
_NAMES_A_THING = re.compile(
    r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{40}", re.IGNORECASE
)  # a UUID or a commit


def carries_token(url: str) -> bool:
    """Whether an address may work only once, or do something each time that it is asked for."""
    parts = urlsplit(url)
    pairs = parse_qsl(parts.query) + parse_qsl(parts.fragment.rpartition("?")[2])
    if any(_TOKEN_NAME.search(name) and (len(name) > 1 or len(value) >= 6) for name, value in pairs):
        return True
    segments, values = parts.path.split("/"), [value for _, value in pairs]
    if purpose := next((at for at, one in enumerate(segments) if len(one) < 25 and _ONE_TIME.search(one)), 0):
        rest = [one for one in segments[purpose + 1 :] + values if not re.search(r"[./]", one)]
        if any(len(one) >= 6 and re.search(r"\d", one) for one in rest):
            return True
    return any(_is_random(one) and not _NAMES_A_THING.fullmatch(one) for one in segments + values)


def _is_random(text: str) -> bool:
    """Letters and digits take turns in it, as they do not in a name or a title."""
    return any(
        len(re.findall(r"\d+[a-zA-Z]|[a-z][A-Z][A-Z]", run)) >= 3
        for run in re.findall(r"[a-zA-Z\d]{16,}", text)
    )


def glob_pattern(glob: str) -> str:
    """A regular expression for addresses. `*` stops at a slash, `**` does not, and `{a,b}` is either.

    A glob with no scheme may leave out what comes before it, and one with no `?` matches whatever the query is.
    """

    def piece(found: re.Match[str]) -> str:
        if found[1] is not None:
            return f"(?:{'|'.join(map(re.escape, found[1].split(',')))})"
        if found[0][0] == "*":
            return "[^/]*" if found[0] == "*" else ".*"
        return "/(?:.*/)?" if found[0] == "/**/" else re.escape(found[0])

    rest = glob.lstrip("*")
    if len(re.findall(r"\*+", rest)) > MAX_STARS:
        raise ToolError("limit", f"A glob may have {MAX_STARS} wildcards after its start.")
    start = "" if rest != glob else "^" if "://" in glob else "^[^/]*//[^/]*" if glob[:1] == "/" else "/"
    return start + re.sub(r"/\*\*/|\*+|\{([^{}]*)\}|.", piece, rest, flags=re.DOTALL) + r"(?:\?.*)?$"


def expand(macro: str, query: str) -> str:
    template = MACROS.get("@" + macro.removeprefix("@"))
    if not template:
        raise ToolError("invalid_arguments", f"`macro` must be one of {', '.join(MACROS)}.")
    if not query:
        raise ToolError("invalid_arguments", "`query` is needed with `macro`.")
    return template.format(quote(query, safe=""))


def web_address(url: str) -> str:
    """An http or https URL. Like a browser's address bar, it supplies a missing scheme."""
    url = re.sub(r"[\t\n\r]", "", url).strip("".join(map(chr, range(33))))
    if not (scheme := _SCHEME.match(url)):
        url = ("http://" if _LOCAL.match(url) else "https://") + url
    elif scheme[1].lower() not in ("http", "https"):
        raise ToolError(
            "blocked",
            "Only http and https pages can be opened, and in a tab an HTML file of the session's folder.",
        )
    try:
        parts = urlsplit(url)
        valid = parts.hostname and parts.port != 0 and " " not in parts.netloc and len(url) <= MAX_URL
    except ValueError:
        valid = False
    if not valid:
        raise ToolError(
            "invalid_arguments", "`url` is not a web address; give one like https://example.com/."
        )
    return url
