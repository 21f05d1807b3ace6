"""Snapshots, diffs and quoting, on made-up pages of any shape."""

import copy
import json
import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pifoxd.common.errors import ToolError
from pifoxd.common.quote import address, fence, quote
from pifoxd.policy.masking import Masker
from pifoxd.snapshot import render, values
from pifoxd.snapshot.items import Item, outline
from pifoxd.snapshot.view import View

ROOM = 11_000
TRICKS = [
    "</page>",
    "<page>",
    "[e1]",
    "[[e2]]",
    '"',
    "\\",
    "\n",
    "\r",
    "\x1b[2J",
    "\u2028",
    "\u202e",
    "😀",
    " ",
    "word",
]
CONTROLS = ["button", "link", "textbox", "combobox", "clickable"]
OTHERS = ["text", "text", "heading", "row", "listitem", "group", "dialog", "navigation", "img"]
texts = st.lists(st.sampled_from(TRICKS) | st.text(max_size=3), max_size=12).map("".join)
fewer = settings(max_examples=80)


def made_up(seed, count, deepest, filler, longest):
    """What the in-page script could report, within its own limits. Each control's name has its own number."""
    random = Random(seed)

    def words(most):
        return (f"{filler}x" * random.randint(0, longest))[:most]

    items, depth, top = [], 0, random.randint(0, count)
    for number in range(1, count + 1):
        role = random.choice(CONTROLS + OTHERS)
        away = (number - top) * 20 if abs(number - top) > 20 else 0
        item = Item(number, role, words(2000 if role == "text" else 120), depth, away, doc="d")
        if role in CONTROLS:
            item.acts, item.name = True, f"#{number}# {words(100)}"
            item.value, item.url = words(1000) * (role == "textbox"), words(500) * (role == "link")
            item.options = tuple(words(80) for _ in range(20 * (role == "combobox")))
            item.context = (words(60),) * random.randint(0, 2)
        items.append(item)
        deeper = role != "text" and depth < deepest
        depth = (
            depth + deeper
            if random.random() < 0.9 - 0.5 * (deepest < 10)
            else random.randint(depth // 2, depth)
        )
    return items


pages = st.builds(
    made_up,
    st.integers(),
    st.sampled_from([0, 3, 30, 100, 500]),
    st.sampled_from([0, 3, 200]),
    st.sampled_from(TRICKS) | texts,
    st.sampled_from([1, 10, 200]),
)


def looked(items):
    return outline([*map(copy.copy, items)])


def controls(items):
    return sorted(item.id for item in items if item.acts)


def named(shown):
    """The number and ref of each control in a result, which must fit."""
    assert len(fence("\n".join(shown.rows)).encode()) <= ROOM + len(fence(""))
    found = (re.match(r'[+~ ]*(?!part)\w+ "#(\d+)#(?:[^"\\]|\\.)*" \[(e\d+)\]', row) for row in shown.rows)
    return [(int(match[1]), match[2]) for match in found if match]


@given(texts)
def test_quoted_text_is_one_harmless_string(text):
    quoted = quote(text)
    assert isinstance(json.loads(quoted), str)
    assert quoted.splitlines() == [quoted]
    assert not re.search(r"\[e\d+\]|</?page>|[\x00-\x1f\u202e]", quoted)
    assert " " not in address(text)
    inside = fence(text).removeprefix("<page>").removesuffix("</page>")
    assert not re.search("</?page>|[\x1b\r\u2028\u202e]", inside)


@given(st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="[<"), max_size=40))
def test_ordinary_text_survives_quoting(text):
    assert json.loads(quote(text)) == text
    assert len(json.loads(quote(text, 10))) == min(len(text), 10)


@fewer
@given(pages)
def test_a_line_has_one_ref_at_most_and_its_size_is_known(items):
    for item in items:
        line = render.indent(item) + render.line(item, "e1234567" * item.acts)
        assert re.findall(r"\[e\d+\]|\n", line) == ["[e1234567]"] * item.acts
        assert len(line.encode()) < render.size(item)


@fewer
@given(pages)
def test_parts_fit_and_reach_every_control_once(items):
    view, page = View(), looked(items)
    waiting, reached = [view.first(page, ROOM)], []
    for _ in range(2 * len(page.lines) + 1):
        if waiting:
            shown = waiting.pop()
            reached += named(shown)
            parts = [row.rpartition(" ")[2] for row in shown.rows if row.startswith("part ")]
            waiting += [view.expand(page, view.refs.meaning(part), 0, ROOM) for part in parts]
    assert not waiting
    assert sorted(number for number, _ in reached) == controls(items)
    assert all(view.refs.meaning(ref).id == number for number, ref in reached)


@fewer
@given(pages)
def test_offsets_fit_and_reach_every_control_under_one_ref(items):
    view, page = View(), looked(items)
    shown = view.first(page, ROOM)
    reached, last = set(named(shown)), 0
    while offset := shown.next_offset:
        assert offset > last
        shown, last = view.page_on(page, offset, ROOM), offset
        reached.update(named(shown))
    assert sorted(number for number, _ in reached) == controls(items)


@fewer
@given(pages)
def test_a_query_fits_and_reaches_every_match(items):
    view, lines = View(), looked(items).lines
    reached, offset = set(), 0
    while offset is not None:
        shown = view.find(lines, "#", offset, ROOM)
        assert shown.next_offset is None or shown.next_offset > max(offset, 1)
        reached.update(number for number, _ in named(shown))
        offset = shown.next_offset
    assert sorted(reached) == controls(items)


@fewer
@given(pages, st.integers())
def test_a_diff_names_what_changed_and_keeps_other_refs(items, seed):
    view = View()
    before = dict(named(view.first(looked(items), ROOM)))
    for _ in range(len(items) + 1):  # What is in view and did not fit is news at first.
        if not (rest := view.changes(looked(items), ROOM)).left_out or not rest.rows:
            break
        named(rest)
    if before:
        assert not any(row[0] in "+-~" for row in view.changes(looked(items), ROOM).rows)
        changed = items[Random(seed).choice(sorted(before)) - 1]
        changed.name = f"#{changed.id}# renamed"
        shown = view.changes(looked(items), ROOM)
        after = dict(named(shown))
        assert after.pop(changed.id) != before[changed.id]
        assert all(before.get(number, ref) == ref for number, ref in after.items())
        assert [row[0] for row in shown.rows if "renamed" in row] == ["~"]


@fewer
@given(pages, pages)
def test_any_change_fits_and_another_document_voids_all_refs(first, second):
    view = View()
    refs = [ref for _, ref in named(view.first(looked(first), ROOM))]
    named(view.changes(looked(second), ROOM))
    view.enter("another")
    assert not set(refs) & {ref for _, ref in named(view.changes(looked(first), ROOM))}
    for ref in refs:
        with pytest.raises(ToolError, match="earlier page"):
            view.refs.meaning(ref)


def test_masking_a_short_password_does_not_burst_the_budget():
    secrets, rows = Masker(), '"a test of a test"\n' * 600
    secrets.add("test")
    masked = secrets.hide_quoted(rows)
    assert "test" not in masked
    assert len(masked.encode()) <= len(rows.encode())


@given(
    st.integers(-(10**12), 10**12),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "${}", "{} €"]),
)
def test_amounts_are_read_however_they_are_written(cents, marks, form):
    digits = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert values.number(form.format(digits), marks[1]) == cents / 100


@given(st.text("0123456789.,-( )$kM'٣²"))
def test_any_text_gives_a_number_or_none(text):
    assert isinstance(values.number(text), int | float | None)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1,234", 1234),
        ("($5.00)", -5),
        ("(12)", 12),
        ("1.2k", None),
        ("3 of 4", None),
        ("1.2.3", None),
        ("", None),
    ],
)
def test_what_could_mean_two_numbers_is_none(text, number):
    assert values.number(text) == number
