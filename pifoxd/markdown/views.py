"""What a reader gets of a document: a stretch of its text, the sections that match, or its outline."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

from msgspec.structs import replace

from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote
from pifoxd.markdown import sections
from pifoxd.markdown.document import Document, Part, join
from pifoxd.markdown.excerpt import Excerpt, View

AROUND = 2000  # Bytes that are left for the lines around the text.
MAX_LINES = 1950  # pi cuts a result at 2,000.
MAX_PICTURES = 4
_NAMED = 12
_PIECE = 2000
_LEFT_OUT = 500  # Characters outside the main part that are worth a note.


def excerpt(document: Document, view: View) -> Excerpt:
    notes = []
    whole = document.parts
    target = sections.anchored(whole, view.fragment) if view.fragment and not view.query else None
    parts = whole if view.full or (target is not None and not whole[target].main) else _main(whole)
    if view.query:
        parts, note = _matches(document, parts, view.query)
        notes += note
    elif not (view.outline or view.offset) and parts is not whole:
        notes += _left_out(whole)
    start = view.offset or 0
    if view.outline:
        parts = _outline(parts, with_offsets=not view.query)
    elif view.offset is None and target is not None:
        start = next(at for at, part in zip(_starts(parts), parts, strict=False) if part is whole[target])
        if start:
            notes.append(f"Starts at #{view.fragment[:100]}; offset=0 gives what precedes it.")
    elif view.offset is None and view.fragment and not view.query and view.fragment[0] not in "/!":
        notes.append(f"The page has no section #{view.fragment[:100]}, so this starts at the top.")

    text = join(parts)
    if start and start >= len(text):
        raise ToolError(
            "invalid_arguments", f"The text has only {len(text)} characters; use a smaller offset."
        )
    shown, end = _cut(parts, text, start, view.room - AROUND, verbatim=document.verbatim)
    starts = _starts(parts) if document.pdf else []
    scans = [place for place, at in enumerate(starts) if start <= at < end and parts[place].picture]
    if len(scans) > MAX_PICTURES:
        end = starts[scans[MAX_PICTURES] - 1]  # at that page's heading
        shown = text[start:end].rstrip()
    pages = [parts[place].picture for place in scans[:MAX_PICTURES]]
    return Excerpt(shown, document.title, start, end if end < len(text) else None, len(text), notes, pages)


def _left_out(parts: list[Part]) -> list[str]:
    """A note on what is outside the main part, with the headings of its sections that have text."""
    size = sum(len(sections.without_targets(part.text)) for part in parts if not part.main)
    titles = [
        _title(heading)
        for heading, under in pairwise(parts)
        if heading.level
        and not heading.main
        and not under.main
        and not under.level
        # A heading that is a link is a teaser's.
        and "](" not in heading.text
    ]
    titles = list(dict.fromkeys(filter(None, titles)))
    if not titles:
        return (
            [f"This is the main part; full=true adds {size:,} characters from around it."]
            if size > _LEFT_OUT
            else []
        )
    named = ", ".join(quote(title, 40) for title in titles[:_NAMED])
    more = f" and {len(titles) - _NAMED} more" if len(titles) > _NAMED else ""
    return [f"Left out: {named}{more}. `query` gives one, and full=true all {size:,} characters."]


def _main(parts: list[Part]) -> list[Part]:
    return [part for part in parts if part.main]


def _starts(parts: list[Part]) -> list[int]:
    """Where each part's text begins in the joined text."""
    steps = (len(part.text) + len(following.gap) for part, following in pairwise(parts))
    return list(accumulate(steps, initial=0))


def _matches(document: Document, parts: list[Part], query: str) -> tuple[list[Part], list[str]]:
    def search(among: list[Part]) -> tuple[list[Part], list[str]]:
        if document.verbatim:
            among = [piece for part in among for piece in _pieces(part)]
        places, missing = sections.matching(among, query)
        found = []
        for last, place in zip([None, *places], places, strict=False):
            part = among[place]
            found.append(
                part if last in (None, place - 1) or part.gap == "\n" else replace(part, gap="\n\n…\n\n")
            )
        return found, missing

    found, missing = search(parts)
    if any(
        not part.main and part.level and _title(part).casefold() == query.casefold()
        for part in document.parts
    ):
        found, missing = search(document.parts)
    elif missing and len(parts) < len(document.parts):
        found, missing = min((found, missing), search(document.parts), key=lambda result: len(result[1]))
    if not found:
        headings = [Part(f"{'#' * part.level} {_title(part)}", "\n") for part in parts if part.level][:60]
        shown = " Those are the headings." if headings else ""
        return headings, [f"No section matches the query.{shown}"]
    if missing:
        return found, [f"These sections match only in part; they lack: {', '.join(missing)[:300]}."]
    return found, []


def _pieces(part: Part) -> Iterator[Part]:
    """A log or minified JSON is one endless block, which a query must be able to narrow."""
    at, text = 0, part.text
    while len(text) - at > _PIECE:
        end = max(text.rfind(mark, at, at + _PIECE) for mark in "\n, ") + 1 or at + _PIECE
        end = text.rfind("\n", at, end) + 1 or end
        yield Part(text[at:end], "")
        at = end
    yield Part(text[at:], "") if at else part


def _title(heading: Part) -> str:
    return sections.without_targets(heading.text).lstrip("#").strip()[:200]


def _outline(parts: list[Part], *, with_offsets: bool) -> list[Part]:
    lines = []
    for start, part in zip(_starts(parts), parts, strict=False):
        if part.level:
            heading = f"{'#' * part.level} {_title(part)}"
            lines.append(Part(f"{heading} (offset {start})" if with_offsets else heading, "\n"))
    if parts and not lines:
        return [Part("The page has no headings.")]
    return lines


def _cut(parts: list[Part], text: str, start: int, room: int, *, verbatim: bool) -> tuple[str, int]:
    """As much from `start` as fits, and where the rest begins. Only a very large block is cut inside."""
    fits = text[start : start + room].encode()[:room].decode(errors="ignore")
    end = resume = start + len("\n".join(fits.split("\n")[:MAX_LINES]))
    spans = list(zip(_starts(parts), parts, strict=False))
    if end < len(text):
        edges = [
            (at - len(part.gap), at)
            for (_, before), (at, part) in pairwise(spans)
            if start + len(fits) // 20 < at - len(part.gap) <= end and not before.level
        ]
        if edges:
            end, resume = edges[-1]
        else:
            half = (start + end) // 2
            end = resume = text.rfind("\n", half, end) + 1 or text.rfind(" ", half, end) + 1 or end
    shown = text[start:end]
    head = ""
    for at, part in [] if verbatim else spans:
        if "\n| --- |" in part.text:
            head = "\n".join(part.text.split("\n")[:2])
        elif at == start and part.gap == "\n" and part.text.startswith("|") and 0 < len(head) < 500:
            shown = f"{head}\n{shown}"
        # Code that is cut stays in a fence on both sides of the cut.
        if part.text.startswith("```"):
            opening = part.text.partition("\n")[0][:100]
            if at + len(opening) < start < at + len(part.text):
                shown = f"{opening}\n{shown}"
            if at < end < at + len(part.text):
                shown = shown.removesuffix("\n") + "\n" + "`" * opening.count("`")
    return shown, resume
