"""The addresses that an agent may ask for."""

import re
from urllib.parse import quote, urlsplit

from pifoxd.common.errors import ToolError

MAX_URL = 1 << 20

MACROS = {
    "@google_search": "https://www.google.com/search?q={}",
    "@youtube_search": "https://www.youtube.com/results?search_query={}",
    "@amazon_search": "https://www.amazon.com/s?k={}",
    "@reddit_search": "https://www.reddit.com/search.json?q={}&limit=25",
    "@reddit_subreddit": "https://www.reddit.com/r/{}.json?limit=25",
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
            "blocked", "Only http and https pages can be opened; serve a local file on localhost."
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
