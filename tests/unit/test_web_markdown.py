"""HTML to markdown, and the choice of the main part."""

from html import escape
from urllib.parse import urljoin

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pifoxd.markdown import html, markup
from pifoxd.markdown.document import join

URL = "https://site.test/docs/page.html"
quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def whole(source):
    return join(html.read(source, URL).parts)


def main_part(source):
    return join([part for part in html.read(source, URL).parts if part.main])


@pytest.mark.parametrize(
    ("source", "markdown"),
    [
        ("<h2>Use <code>x</code><a href='#x'>¶</a></h2>", "## Use `x`"),
        ("<h2><a href='#x'>Title</a></h2>", "## Title"),
        ("<p>a<b> bold </b>and <i>it</i>.<br>next</p>", "a **bold** and *it*.\nnext"),
        ("<a href='../a b(1)'>x [y]</a>", r"[x \[y\]](https://site.test/a%20b%281%29)"),
        ("<base href='/v2/'><a href='a'>x</a>", "[x](https://site.test/v2/a)"),
        ("<a href='javascript:go()'>x</a> <a href='http://[bad'>y</a>", "x [y](http://[bad)"),
        ("<a href='/c'><h3>Card</h3><p>Words</p></a>", "### [Card](https://site.test/c)\n\nWords"),
        ("<img alt='A cat' src='c.png'><img src='d.png'>", "![A cat](https://site.test/docs/c.png)"),
        ("<ol start=3><li>a<ul><li>b</ul><li>c</ol><ul><li>d</ul>", "3. a\n   - b\n4. c\n\n- d"),
        ("<ul><li><p>a<p>b</ul>", "- a\n\n  b"),
        ("<ul><li><input type=checkbox checked> done</ul>", "- [x] done"),
        ("<blockquote>a<br>b</blockquote>c", "> a\n> b\n\nc"),
        ("<p># no heading<br>```</p>", "\\# no heading\n\\```"),
        ("<code>a`b</code>", "`` a`b ``"),
        ("10<sup>3</sup> and H<sub>2</sub>O", "10^3 and H2O"),
        ("<math alttext='x^2'><mi>x</mi></math>", "$x^2$"),
        ("<style>a{}</style><script>x()</script><svg><title>icon</title></svg>word", "word"),
    ],
)
def test_markup(source, markdown):
    assert whole(source) == markdown


@pytest.mark.parametrize(
    ("source", "language", "code"),
    [
        ("<pre><code class='language-c++'>if (a)\n\tb;\n</code></pre>", "c++", "if (a)\n\tb;"),
        ("<div class=highlight-python3><div class=highlight><pre>  x</pre></div></div>", "python3", "  x"),
        ("<pre data-language=js><div>a</div><div><br></div><div>  b</div></pre>", "js", "a\n\n  b"),
        (
            "<pre><span class=line>a</span>\n<span class=line></span>\n<span class=line>b</span></pre>",
            "",
            "a\n\nb",
        ),
        (
            "<pre><span class=line>a</span><span class=line></span><span class=line>b</span></pre>",
            "",
            "a\n\nb",
        ),
        (
            "<pre><span class=linenos>1</span>a\n<span class=linenos>2</span>b<button>Copy</button></pre>",
            "",
            "a\nb",
        ),
        ("<table><tr><td class=linenos><pre>1\n2</pre><td><pre>a\nb</pre></table>", "", "a\nb"),
        ("<ol><li><pre class='brush: sh'>a\n b</pre></ol>", "sh", "a\n b"),
    ],
)
def test_code_under_highlighters(source, language, code):
    assert whole(source) == f"```{language}\n{code}\n```"


@quick
@given(st.text("ab`~<>&|#* \t\n\\é😀").map(lambda code: code.strip("\n")).filter(str.strip))
def test_any_code_comes_back_exactly(code):
    fence, _, rest = whole(f"<ul><li><blockquote><pre><code>{escape(code)}</code></pre>").partition("\n")
    assert rest == f"{code}\n{fence}"
    assert fence not in code


@pytest.mark.parametrize(
    ("rows", "markdown"),
    [
        ("<tr><th>A<th>B<tr><td>x|y<td>1<br>2", "| A | B |\n| --- | --- |\n| x\\|y | 1<br>2 |"),
        ("<tr><td>k<td>v", "|  |  |\n| --- | --- |\n| k | v |"),
        (
            "<tr><th colspan=2>A<th>C<tr><td rowspan=2>x<td>1<td>2<tr><td>3<td>4",
            "| A |  | C |\n| --- | --- | --- |\n| x | 1 | 2 |\n| x | 3 | 4 |",
        ),
        (
            "<tr><th>A<th>B<tr><td>x<td><pre>a\n b</pre><tr><td>y<td>z",
            "| A | B |\n| --- | --- |\n| x | (code below) |\n\n```\na\n b\n```\n\n| A | B |\n| --- | --- |\n| y | z |",
        ),
        ("<tr><td><h1>Layout</h1><td>text", "# Layout\n\ntext"),
    ],
)
def test_tables(rows, markdown):
    assert whole(f"<table>{rows}</table>") == markdown


def test_huge_spans_and_nesting_stay_small_and_lose_nothing():
    assert len(whole("<table><tr><th colspan=99999999 rowspan=9999999>a<th>b</table>")) < 2000
    assert whole("<div><b>" * 2000 + "deep") == "**deep**"


TAGS = st.from_regex(
    "div|p|[uo]l|li|table|t[rdh]|b|i|a|h[12]|pre|code|blockquote|span|x-y|sup", fullmatch=True
)
tree = st.recursive(
    st.just("W"),
    lambda inner: st.builds(
        lambda tag, held: f"<{tag} href=/x>{' '.join(held)}</{tag}>", TAGS, st.lists(inner)
    ),
    max_leaves=30,
)


@quick
@given(tree)
def test_any_tree_keeps_every_word(source):
    pieces = source.split("W")
    markdown = whole("".join(f"{piece} w{n}w " for n, piece in enumerate(pieces)))
    assert all(f"w{n}w" in markdown for n in range(len(pieces)))


@quick
@given(
    st.lists(st.sampled_from(["/", "a", "..", ".", "?q=1", "//h.test"]), min_size=1, max_size=5).map("".join)
)
def test_absolute_agrees_with_urljoin(href):
    assert markup.absolute(URL, href) == urljoin(URL, href)


PROSE = "<p>The scheduler runs each task until it yields, and then picks the next one that is ready.</p>" * 4
LINKS = "".join(f"<li><a href='/{n}'>Other page {n}</a>" for n in range(12))


def test_main_part_drops_the_frame_and_keeps_the_article_whole():
    text = main_part(
        f"<nav><ul>{LINKS}</ul></nav><div class=cookie-banner>We use cookies. Accept our privacy policy.</div>"
        f"<main><h1>Tasks</h1>{PROSE}<div class='alert banner'>Never call this from a signal handler.</div>"
        f"<section><h2>Use</h2>{PROSE}<pre>run()</pre><table><tr><th>A<th>B<tr><td>1<td>2</table></section></main>"
        f"<footer>© 2020 All rights reserved<ul>{LINKS}</ul></footer>"
    )
    assert all(kept in text for kept in ("# Tasks", "signal handler", "## Use", "run()", "| 1 | 2 |"))
    assert not any(dropped in text for dropped in ("Other page", "cookies", "rights"))


@pytest.mark.parametrize(
    "source", ["just three words", f"<nav><ul>{LINKS}</ul></nav>", "<footer>Hi</footer>", ""]
)
def test_a_page_with_no_main_part_comes_whole(source):
    assert main_part(source) == whole(source)


@pytest.mark.parametrize(
    ("mathml", "tex"),
    [
        (
            "<mfrac><mn>1</mn><mn>2</mn></mfrac><mo>+</mo><msup><mi>x</mi><mn>2</mn></msup>",
            r"\frac{1}{2}+x^{2}",
        ),
        ("<msup><mrow><mi>a</mi><mo>−</mo><mi>b</mi></mrow><mi>n</mi></msup>", "{a-b}^{n}"),
        (
            "<munderover><mo>∑</mo><mi>i</mi><mi>∞</mi></munderover><mi>α</mi><mi>x</mi>",
            r"\sum_{i}^{\infty}\alpha x",
        ),
        ("<mroot><mi>x</mi><mn>3</mn></mroot><mover><mi>v</mi><mo>→</mo></mover>", r"\sqrt[3]{x}\vec{v}"),
        (
            "<mtable><mtr><mtd>1</mtd></mtr><mtr><mtd><mn>2</mn></mtd><mtd><mn>3</mn></mtd></mtr></mtable>",
            r"\begin{matrix}1 \\ 2 & 3\end{matrix}",
        ),
        ("<mmultiscripts><mi>C</mi><mprescripts/><none/><mn>14</mn></mmultiscripts>", "{}^{14}C"),
        (
            "<mi>sin</mi><mo>&#x2061;</mo><mfenced><mi>x</mi></mfenced><mtext> if</mtext>",
            r"\sin(x)\text{ if}",
        ),
    ],
)
def test_mathml_becomes_tex(mathml, tex):
    assert join(html.read(f"<math>{mathml}</math>", "https://a.test/").parts) == f"${tex}$"


FORMULAS = st.recursive(
    st.integers(0, 9).map("<mn>{}</mn>".format),
    lambda inner: st.builds(
        lambda tag, parts: f"<{tag}>{''.join(parts)}</{tag}>",
        st.sampled_from(["mfrac", "msup", "msub", "msqrt", "mrow", "mover", "mfenced", "mmultiscripts"]),
        st.lists(inner, min_size=2, max_size=2),
    ),
)


@given(FORMULAS)
def test_a_formula_keeps_its_figures_and_closes_its_groups(mathml):
    tex = join(html.read(f"<math>{mathml}</math>", "https://a.test/").parts)
    assert sorted(filter(str.isdigit, tex)) == sorted(filter(str.isdigit, mathml))
    assert tex.count("{") == tex.count("}")


STORY = "".join(
    f"<p>On day {n} the ferry left the north pier late, and the crew logged the cause in the book.</p>"
    for n in range(12)
)
REMARKS = "".join(
    f"<div class=comment><b>Reader {n}</b><p>{'I took that ferry for years, and it was never once on time. ' * 6}</p></div>"
    for n in range(30)
)


def chosen_at(source, url="https://a.test/ferry"):
    return join([part for part in html.read(source, url).parts if part.main])


def test_comments_go_from_an_article_however_many_and_stay_in_a_thread():
    article = chosen_at(
        f"<article><h1>The ferry</h1><div>{STORY}</div></article><section>{REMARKS}</section>"
    )
    assert "On day 11" in article
    assert "never once" not in article
    thread = chosen_at(f"<h1>The ferry</h1><div>{REMARKS}</div>", "https://a.test/forum/thread/1")
    assert thread.count("never once") == 180


def test_a_gallery_goes_and_a_list_within_the_article_stays():
    slides = "".join(
        f"<li>{'The harbour at dawn, seen from the old lighthouse on the point. ' * 4}" for _ in range(40)
    )
    text = chosen_at(
        f"<meta property=og:type content=article><article><h1>The ferry</h1><div>{STORY}<ul><li>Rope<li>Oar</ul>"
        f"<div class=gallery><ul>{slides}</ul></div>{STORY}</div></article>"
    )
    assert "- Rope\n- Oar" in text
    assert "lighthouse" not in text
