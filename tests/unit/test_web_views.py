"""Cutting, going on, queries, fragments and outlines; text, PDF and walls."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pifoxd.common.errors import ToolError
from pifoxd.common.wall_signs import Signs
from pifoxd.markdown import html, pdf, plain, views
from pifoxd.markdown.document import Document, Part
from pifoxd.markdown.excerpt import View
from pifoxd.policy import walls

GUIDE = html.read(
    "<h1>Client guide</h1><p>Welcome.<h2 id=setup>Installing</h2><p>Use pip."
    "<h2>Proxies</h2><p>Set the variable.<h3>SOCKS</h3><p>Needs an extra."
    "<h2>Timeouts</h2><p>The default is five seconds.<p id=café>A pool timeout applies too.",
    "https://site.test/",
)


def read(document, **view):
    return views.excerpt(document, View(**view))


def stretches(document):
    found = [read(document)]
    while found[-1].next_offset:
        found.append(read(document, offset=found[-1].next_offset))
    assert all(len(one.text.encode()) < 49_000 and one.text.count("\n") < 1990 for one in found)
    return [one.text for one in found]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.text("a😀 \n\r#`\u2028", max_size=6), st.integers(1, 9000)), max_size=5),
    st.booleans(),
)
def test_text_comes_back_as_it_is_across_cuts(runs, markdown):
    text = "".join(piece * times for piece, times in runs)
    assert "".join(stretches(plain.read_text(text, markdown=markdown))) == text


def test_a_cut_falls_between_blocks_and_never_after_a_heading():
    blocks = [block for n in range(99) for block in (Part(f"## H{n}", level=2), Part("é" * 999))]
    found = stretches(Document(blocks))
    assert len(found) == 5
    assert all(text.startswith("## H") and text.endswith("é" * 999) for text in found)
    assert "\n\n".join(found) == "\n\n".join(block.text for block in blocks)


def test_code_too_long_for_one_result_is_fenced_in_each():
    lines = [f"  line({n})" for n in range(5000)]
    found = stretches(html.read("<pre class=language-py>" + "\n".join(lines), "https://site.test/"))
    assert all(text.startswith("```py\n") and text.endswith("\n```") for text in found)
    assert [line for text in found for line in text.split("\n")[1:-1]] == lines


def test_a_table_that_is_cut_has_its_header_again():
    found = stretches(html.read("<table><tr><th>A<th>B" + "<tr><td>1<td>2" * 3000, "https://site.test/"))
    assert len(found) == 2
    assert all(text.startswith("| A | B |\n| --- | --- |\n| 1 | 2 |") for text in found)
    assert "".join(found).count("| 1 | 2 |") == 3000


def test_an_offset_past_the_end_is_an_error():
    with pytest.raises(ToolError, match="smaller offset"):
        read(GUIDE, offset=10_000)


@pytest.mark.parametrize(
    ("query", "present", "absent"),
    [
        ("proxy", ["## Proxies", "Set the variable", "Needs an extra"], ["pip", "five", "Welcome"]),
        ("socks", ["## Proxies", "### SOCKS"], ["Set the variable"]),
        ("What is the default timeout?", ["five seconds"], ["pip", "SOCKS"]),
        ("client installation", ["Use pip"], ["five"]),
    ],
)
def test_query_gives_the_matching_sections_under_their_headings(query, present, absent):
    text = read(GUIDE, query=query).text
    assert all(words in text for words in present)
    assert not any(words in text for words in absent)


def test_query_says_what_it_did_not_find():
    assert "lack: zebra" in read(GUIDE, query="socks zebra").notes[0]
    nothing = read(GUIDE, query="zebra")
    assert "No section matches" in nothing.notes[0]
    assert "## Timeouts" in nothing.text


def test_query_and_fragment_reach_outside_the_main_part():
    document = Document([Part("Body"), Part("## Licence", level=2, main=False), Part("MIT", main=False)])
    assert read(document).text == "Body"
    assert read(document, query="mit").text == read(document, fragment="licence").text == "## Licence\n\nMIT"


def test_query_narrows_one_endless_line():
    text = "[" + ",".join(f'{{"name":"item{n}x"}}' for n in range(50_000)) + "]"
    found = read(plain.read_text(text, markdown=False), query="item31337x").text
    assert "item31337x" in found
    assert len(found) < 10_000


@pytest.mark.parametrize(
    ("fragment", "start"),
    [
        ("setup", "## Installing"),
        ("socks", "### SOCKS"),
        ("caf%C3%A9", "A pool"),
        (":~:text=five%20seconds", "The default"),
        ("nowhere", "# Client guide"),
    ],
)
def test_a_fragment_starts_at_its_section(fragment, start):
    assert read(GUIDE, fragment=fragment).text.startswith(start)
    assert read(GUIDE, fragment=fragment, offset=0).text.startswith("# Client guide")


def test_outline_offsets_lead_to_their_headings():
    lines = read(GUIDE, outline=True).text.split("\n")
    assert len(lines) == 5
    for line in lines:
        heading, _, offset = line.rstrip(")").partition(" (offset ")
        assert read(GUIDE, offset=int(offset)).text.startswith(heading)


def test_markdown_has_sections_but_not_inside_fences():
    document = plain.read_text("# A\n```\n# comment\n\n```\n## B\ntext\n", markdown=True)
    assert read(document, outline=True).text == "# A (offset 0)\n## B (offset 23)"


def test_a_damaged_pdf_is_named(tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4 nothing")
    with pytest.raises(ToolError, match="damaged"):
        pdf.read(str(tmp_path / "a.pdf"))


@pytest.mark.parametrize(
    ("status", "title", "text", "kind"),
    [
        (403, "Just a moment...", "", "bot check"),
        (200, "Shop", "Enter the characters you see below", "CAPTCHA"),
        (429, "", "Our systems have detected unusual traffic from your network.", "bot block"),
        (200, "On CAPTCHAs", "Sites ask you to verify you are human. " * 40, None),
        (200, "Just a moment in history", "A short poem.", None),
        (403, "Forbidden", "Ask the owner for access.", None),
    ],
)
def test_challenges(status, title, text, kind):
    assert walls.challenge(status, Signs(title, text)) == kind


@pytest.mark.parametrize(
    ("landed", "title", "text", "password", "wall"),
    [
        ("/login?next=/doc", "Acme", "Email Password", True, True),
        ("/sso/start", "Acme", "Sign in with your company account", False, True),
        ("/doc", "Acme", "You must be logged in to see this.", False, True),
        ("/doc", "Forum", "A post about gardens. " * 40, True, False),
        ("/authors", "People", "Sign in. Our writers.", False, False),
    ],
)
def test_login_walls(landed, title, text, password, wall):
    site = "https://site.test"
    assert (
        walls.login_wall(f"{site}/doc", site + landed, Signs(title, text, len(text), passwords=password))
        is wall
    )
