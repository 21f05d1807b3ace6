"""Find a document's sections: by the words of a query, or by a URL's fragment."""

import math
import re
from dataclasses import dataclass
from urllib.parse import unquote

from pifoxd.markdown.document import Part

LONG_SECTION = 6000  # Characters. Of a longer one, only the blocks around the matches are given.
MAX_TERMS = 32
_NEARLY_BEST = 0.8
_TARGET = re.compile(r"\]\([^\s()]*\)")
_FILLER = {
    *("a", "an", "the", "of", "to", "in", "on", "for", "and", "or", "with", "is", "are", "do", "does", "i"),
    *("how", "what", "when", "where", "which", "why", "can", "it", "my"),
}


@dataclass
class Section:
    above: list[int]  # The places of the headings that it stands under, its own included.
    places: list[int]


def split(parts: list[Part]) -> list[Section]:
    sections: list[Section] = []
    above: list[int] = []
    for place, part in enumerate(parts):
        if part.level:
            above = [*(at for at in above if parts[at].level < part.level), place]
        if part.level or not sections:
            sections.append(Section(above, []))
        sections[-1].places.append(place)
    return sections


def without_targets(markdown: str) -> str:
    return _TARGET.sub("]", markdown)


def _terms(query: str) -> dict[str, re.Pattern[str]]:
    words = re.findall(r"\w+(?:[.-]\w+)*[+#]*", query.casefold()) or query.casefold().split()
    terms = {}
    for word in ([word for word in words if word not in _FILLER] or words)[:MAX_TERMS]:
        stem = re.sub(r"(?<=[a-z]{4})(?:ation|ing|ies|ed|es|e|s|y)$", "", word)
        # A short word must start a word, or "id" would match "provide".
        start = r"(?<![a-z])" if len(stem) < 4 and stem.isascii() else ""
        terms[word] = re.compile(start + re.escape(stem))
    return terms


def matching(parts: list[Part], query: str) -> tuple[list[int], list[str]]:
    """The places of the parts that answer a query, with their headings, and the words that none of them has."""
    terms = _terms(query)
    texts = (without_targets(part.text).casefold() for part in parts)
    has = [{word for word, pattern in terms.items() if pattern.search(text)} for text in texts]
    sections = split(parts)
    # The title stands over every section, so its words tell none from another.
    title = next((at for at, part in enumerate(parts) if part.level == 1), None)
    found = [
        set().union(*(has[at] for at in s.places + s.above if at != title or at in s.places))
        for s in sections
    ]
    rarity = {word: math.log(1 + len(found) / (1 + sum(word in held for held in found))) for word in terms}

    def best(groups: list[set[str]]) -> list[int]:
        whole = [at for at, words in enumerate(groups) if words and len(words) == len(terms)]
        scores = [sum(rarity[word] for word in words) for words in groups]
        least = _NEARLY_BEST * max(scores, default=0)
        return whole or [at for at, score in enumerate(scores) if score and score >= least]

    chosen: set[int] = set()
    missing = dict.fromkeys(terms)
    for index in best(found):
        section = sections[index]
        places = section.places
        if sum(len(parts[at].text) for at in places) > LONG_SECTION or len(sections) == 1:
            places = _around(parts, section, best([has[at] for at in places]))
        chosen.update(section.above, places)
        missing = {word: None for word in missing if word not in found[index]}
    return sorted(chosen), [word for word in missing if title is None or word not in has[title]]


def _around(parts: list[Part], section: Section, hits: list[int]) -> list[int]:
    places = section.places
    if not hits or (section.above and hits[0] == 0):  # Its heading is what matched.
        return places
    near = {at for hit in hits for at in places[max(0, hit - 1) : hit + 3]}
    head = None
    for at in places:
        if "\n| --- |" in parts[at].text:
            head = at
        elif head is not None and at in near and parts[at].text.startswith("|"):
            near.add(head)
    return sorted(near)


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def anchored(parts: list[Part], fragment: str) -> int | None:
    """The place of the part that a fragment names: by an element's id, else by a heading's words."""
    name, _, quoted = fragment.partition(":~:text=")
    for wanted in (name, unquote(name)):
        for place, part in enumerate(parts):
            if wanted in part.anchors:
                return place
    slug = _slug(unquote(name))
    words = unquote(
        next((p for p in quoted.partition("&")[0].split(",") if not p.endswith("-")), "")
    ).casefold()
    for place, part in enumerate(parts):
        if slug and part.level and _slug(without_targets(part.text)) == slug:
            return place
        if words and words in part.text.casefold():
            return place
    return None
