"""What the in-page script reports, and how it is cut down to the lines worth showing."""

import re
from typing import NamedTuple

import msgspec

from pifoxd.common.wall_signs import Signs

Key = tuple[str, int, int]  # document, node, piece of a long text


class Frame(NamedTuple):
    number: int = 0
    parent: Frame | None = None
    owner: int = 0  # the iframe element in the parent


TOP = Frame()


class Portion(msgspec.Struct, frozen=True):
    """The part of its content that an editor, a grid or a virtual list has drawn."""

    unit: str
    first: int
    last: int
    total: int  # 0 if unknown
    about: bool = False


class Item(msgspec.Struct, gc=False):
    id: int
    role: str  # also `text`, `more` (a subtree not entered) and `mark` (only a place; a negative id ends it)
    name: str
    depth: int = 0
    away: int = 0  # pixels outside the view; negative above it
    old: bool = False  # was there at the last look, in a subtree not entered then
    acts: bool = False
    state: str = ""
    value: str = ""
    hint: str = ""
    url: str = ""
    options: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    loose: bool = False  # Its twins are in other settings, so its context only tells a reader which it is.
    row: tuple[str, ...] = ()  # for a control that has no twin, what names its row
    piece: int = 0  # of a long text; negative for text that CSS draws
    furniture: bool = False  # in a header, a sidebar or a footer
    code: bool = False  # text in which punctuation counts
    ticks: bool = False  # It keeps changing by itself.
    picture: int | None = None  # a canvas's checksum, which is 0 if it cannot be read
    portion: Portion | None = None
    # Filled in by the daemon.
    doc: str = ""
    caption: str = ""  # the text of a row that holds nothing else
    brief: bool = False  # the lines under it spell out its name
    frame: Frame = TOP
    checked: bool = False  # This step has checked it already, and may itself have changed its name.

    @property
    def key(self) -> Key:
        return self.doc, self.id, self.piece

    @property
    def binding(self) -> tuple[str, ...]:
        """The text around it that is part of its meaning."""
        return self.row or (() if self.loose else self.context)

    @property
    def is_bare(self) -> bool:
        """It only groups the lines under it."""
        return not (self.name or self.acts) and self.role in ("row", "listitem", "article")


class Observation(msgspec.Struct):
    doc: str
    url: str
    title: str
    submitted: bool  # A form was sent since the last look, and nothing entered after that.
    items: list[Item]
    scripted: bool = False
    timed: bool = False  # It has set a timer during the action.
    began_bare: bool = False  # Its scripts draw it.
    busy: bool = False  # It shows little but a spinner or the like.
    passed: bool = False  # over rows that lack the words of a search
    signs: Signs = msgspec.field(default_factory=Signs)


class Outline(NamedTuple):
    lines: list[Item]
    places: dict[Key, int]  # for every item, kept or not, the line that it starts at


PIECE = 600
_PIECES = re.compile(rf".{{1,{PIECE}}}(?:\s|$)|.{{{PIECE}}}", re.DOTALL)
_PUNCTUATION = " .,;:|()·•»«"
_ALWAYS = {"dialog", "alertdialog", "alert", "heading", "tooltip"}
_WRAPPERS = {"form", "group", "main", "table", "region", "search", "banner", "contentinfo"}
_CHOICES = {"tab", "menuitem", "treeitem", "option"}
_LEAVES = {"text", "more", "img", "progressbar", "iframe"}
# Text beside one of these may be its result, not its label.
_NOT_LABELLED = {"text", "more", "button", "link", "clickable", "heading"}


def outline(items: list[Item]) -> Outline:
    """Drops wrappers and repeated text, and cuts long text into pieces."""
    _tell_twins_apart(items)
    listed = [item for item in items if item.role != "mark"]
    padded = [None, *listed, None, None]
    real = [
        item
        for n, item in enumerate(listed)
        if item.role != "text" or _is_new(item, padded[n], padded[n + 2], _wrapped(*padded[n + 2 : n + 4]))
    ]
    kept = _without_wrappers(real)
    lines: list[Item] = []
    places: dict[Key, int] = {}
    kept_depths: list[int] = []
    for item in items:
        places.setdefault(item.key, len(lines))
        while kept_depths and kept_depths[-1] >= item.depth:
            kept_depths.pop()
        if id(item) not in kept:
            continue
        kept_depths.append(item.depth)
        item.depth = len(kept_depths) - 1
        if item.role != "text" or len(item.name) <= PIECE:
            lines.append(item)
            continue
        for piece, text in enumerate(_PIECES.findall(item.name)):
            lines.append(
                msgspec.structs.replace(
                    item, name=text.rstrip(), piece=item.piece * 1000 + piece if piece else item.piece
                )
            )
            places[lines[-1].key] = len(lines) - 1
    return Outline(lines, places)


def spelt_out(items: list[Item], node: int) -> list[Item]:
    """Puts all the options of one node, or all of its long value, under it as text."""
    found = []
    for item in items:
        found.append(item)
        if item.id == node:
            long_value = (item.value,) if len(item.value) > PIECE // 2 else ()
            texts = item.options or long_value
            found += [
                Item(node, "text", text, item.depth + 1, doc=f"{item.doc}/{n}")
                for n, text in enumerate(texts)
            ]
    return found


def subtree_ends(lines: list[Item]) -> list[int]:
    """For each line, the index just past its last descendant."""
    ends = [len(lines)] * len(lines)
    stack: list[int] = []
    for at, line in enumerate(lines):
        while stack and lines[stack[-1]].depth >= line.depth:
            ends[stack.pop()] = at
        stack.append(at)
    return ends


def parents(lines: list[Item]) -> list[int]:
    """For each line, the index of the line that holds it, or -1."""
    found = []
    stack: list[int] = []
    for at, line in enumerate(lines):
        while stack and lines[stack[-1]].depth >= line.depth:
            stack.pop()
        found.append(stack[-1] if stack else -1)
        stack.append(at)
    return found


def _wrapped(outer: Item | None, inner: Item | None) -> Item | None:
    """The field within a box that takes its clicks."""
    return inner if outer and inner and outer.role == "clickable" and inner.depth > outer.depth else None


def _is_new(text: Item, *neighbours: Item | None) -> bool:
    """False for punctuation, and for a label that repeats the name of the field or group beside it."""
    if text.code:
        return True
    if any(other and other.role == "combobox" and text.name == other.value for other in neighbours):
        return False
    words = text.name.strip(_PUNCTUATION + "*")
    labelled = (
        other for other in neighbours if other and other.role not in _NOT_LABELLED and not other.context
    )
    return bool(text.name.strip(_PUNCTUATION)) and not any(
        words and other.name.strip(_PUNCTUATION + "*") == words for other in labelled
    )


def _without_wrappers(items: list[Item]) -> set[int]:
    """The `id` of each item that says something. It goes backwards, to know what a group still holds."""
    kept: set[int] = set()
    below: list[tuple[int, list[Item]]] = []  # by depth, what has not met its holder yet; the first on top
    for item in reversed(items):
        held: list[Item] = []
        while below and below[-1][0] > item.depth:
            held += below.pop()[1]
        holds = bool(held)
        if held and _repeats(held[0], item):
            kept.discard(id(held.pop(0)))
        if item.acts and len(held) == 1 and _is_icon_of(held[0], item):
            kept.discard(id(held.pop()))
        if item.role == "row" and item.acts and len(held) == 1 and held[0].role == "text":
            item.caption = held[0].name
            kept.discard(id(held.pop()))
        if item.role == "heading" and len(held) == 1 and held[0].name == item.name:
            item.name = ""
        item.brief = item.name.endswith("…") and bool(held) and item.name.startswith(held[0].name[:40] or "…")
        if item.role == "clickable" and any(
            one.acts and item.name in (one.name, one.value or None) for one in held
        ):
            says = not item.name and len(held) > 1  # the control inside stands for it
        elif item.role == "clickable" and len(held) > 1 and not item.state and _is_named_by(item, held):
            says = False
        elif item.acts or item.role in _LEAVES:
            says = True
        elif item.role in _ALWAYS:
            says = bool(held or item.name)
        else:
            says = holds if item.name else len(held) > 1 and item.role not in _WRAPPERS
        if says:
            kept.add(id(item))
        below.append((item.depth, [item] if says else held))
    return kept


def _is_named_by(holder: Item, held: list[Item]) -> bool:
    """Whether a box says no more than the controls in it."""
    return all(one.acts for one in held) and holder.name == " ".join(one.name for one in held)


def _is_icon_of(only: Item, holder: Item) -> bool:
    return (
        only.role == "clickable"
        and not (only.name or only.state)
        and holder.role in ("button", "menuitem", "link")
    )


def _repeats(first: Item, holder: Item) -> bool:
    """True for a caption or label that is in its holder's name, and for the link that fills a tab."""
    if first.role == "text":
        return (holder.acts or holder.role == "table") and f" {first.name} " in f" {holder.name} "
    if first.role in ("clickable", holder.role) and holder.acts and first.name and not first.state:
        is_label = (
            holder.role in _CHOICES and first.role == "clickable" and holder.name.startswith(first.name)
        )
        if is_label or (
            first.name in (holder.name, holder.value) and not first.url and holder.role != "clickable"
        ):
            return True
    filled = holder.role in _CHOICES and first.role in ("link", "clickable")
    return filled and first.name == holder.name and not first.state


def _tell_twins_apart(items: list[Item]) -> None:
    """Keeps of each twin's context the shortest start that tells it from as many twins as the whole does."""
    shared: dict[tuple[str, str, str, tuple[str, ...]], int] = {}
    twins = [item for item in items if item.context]
    for item in twins:
        for length in range(1, len(item.context) + 1):
            start = item.role, item.name, item.hint, item.context[:length]
            shared[start] = shared.get(start, 0) + 1
    for item in twins:
        kind = item.role, item.name, item.hint
        for length in range(1, len(item.context)):
            # A row's number stays where it is when rows move, so it is not enough.
            worded = any(map(str.isalpha, "".join(item.context[:length])))
            if worded and shared[*kind, item.context[:length]] == shared[*kind, item.context]:
                item.context = item.context[:length]
                break
