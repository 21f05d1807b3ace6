"""The results on DuckDuckGo's and Kagi's pages."""

import re
from urllib.parse import parse_qs, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pifoxd.common.wall_signs import Signs
from pifoxd.fetch.jobs import Hit, Hits, Scrape
from pifoxd.policy import walls

_NO_MATCH = re.compile(r"haven.t found anything|no (more )?results|couldn.t find any", re.IGNORECASE)


def hits(job: Scrape) -> Hits:
    tree = LexborHTMLParser(job.html)
    tree.strip_tags(["script", "style"])
    if found := _duckduckgo(tree) if job.engine == "duckduckgo" else _kagi(tree):
        return Hits(found)
    title, text = _text(tree.css_first("title")), _text(tree.body)
    if tree.css_first("form#challenge-form") or walls.challenge(None, Signs(title, text)):
        return Hits([], "challenge")
    if job.engine == "duckduckgo":
        return Hits([], "no_match" if tree.css_first(".no-results") else "unknown")
    if tree.css_first("input[type=password]") or "Welcome to Kagi" in text:
        return Hits([], "signed_out")
    # Kagi marks an empty result with words alone, and a result's description could hold those too.
    box = tree.css_first("main") or tree.body
    return Hits([], "no_match" if len(_text(box)) < 1000 and _NO_MATCH.search(_text(box)) else "unknown")


def _text(node: LexborNode | None) -> str:
    return " ".join(node.text().split()) if node else ""


def _hit(link: LexborNode, description: LexborNode | None) -> Hit:
    return Hit(_text(link), link.attributes.get("href") or "", _text(description))


def _duckduckgo(tree: LexborHTMLParser) -> list[Hit]:
    found = []
    for result in tree.css("#links .web-result:not(.result--ad)"):
        if link := result.css_first("a.result__a[href]"):
            hit = _hit(link, result.css_first(".result__snippet"))
            if re.match(r"(https?:)?(//[^/]+)?/l/\?", hit.url):
                hit.url = parse_qs(urlsplit(hit.url).query).get("uddg", [""])[0]
            found.append(hit)
    return found


def _kagi(tree: LexborHTMLParser) -> list[Hit]:
    for extra in reversed(tree.css(".__sri-time, .summarize-link")):
        extra.decompose()
    return [
        _hit(link, result.css_first(".__sri-desc"))
        for result in tree.css(".search-result, .sr-group .__srgi")
        if (link := result.css_first("a.__sri_title_link[href], .__srgi-title a[href]"))
    ]
