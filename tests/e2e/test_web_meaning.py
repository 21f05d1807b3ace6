"""What reading keeps of a page's meaning, and what it takes for a wall."""

import pytest

FIRST = "<p>Each hive is weighed on Monday, and the figure goes into the ledger before the frames are lifted out.</p>"
LAST = (
    "<p>In a wet spring the keepers feed syrup instead, and note the weather, the forage and the temper.</p>"
)


@pytest.fixture
def read(client, site):
    def read(middle, **options):
        url = site.page(f"<main><article><h1>Bees</h1>{FIRST}{middle}{LAST}</article></main>")
        return client.call("web_fetch", url=url, **options).text

    return read


KEPT = {
    "short list": ("<ol><li>Light smoker<li>Lift lid</ol>", "1. Light smoker\n2. Lift lid"),
    "short links": ("<ul><li><a href=/a>Oak</a><li><a href=/b>Ash</a></ul>", "- [Ash]("),
    "definition": ("<dl><dt>Super<dd>A box</dl>", "Super\n\nA box"),
    "formula": ("<div><math><msup><mi>x</mi><mn>2</mn></msup></math></div>", "$x^{2}$"),
    "formula drawn twice": (
        "<p>So <span><span style='position:absolute;clip:rect(1px,1px,1px,1px)'><math><msqrt><mn>9</mn></msqrt></math>"
        "</span><span aria-hidden=true>√9</span></span> it is.",
        "So $\\sqrt{9}$ it is.",
    ),
    "aria table": (
        "<div role=table><div role=row><span role=columnheader>Hive</span><span role=columnheader>kg</span></div>"
        "<div role=row><span role=cell>North</span><span role=cell>31</span></div></div>",
        "| Hive | kg |\n| --- | --- |\n| North | 31 |",
    ),
    "icons": (
        "<table><tr><th>A<th>B<th>C<th>D<th>E<th>F<tr><td><svg aria-label=Yes width=9 height=9></svg><td><i title=No></i>"
        "<td><input type=checkbox checked disabled><td><i class=tick></i><td><td><svg width=9 height=9></svg>"
        "<span style='position:absolute;left:-9999px'>Included</span></table>",
        "| Yes | No | Yes | (icon tick) |  | Included |",
    ),
    "nameless icons": (
        "<table><tr><th>A<th>B<th>C<tr><td><svg><path d=M1 /></svg><td><svg><path d=M2 /></svg>"
        "<td><svg><path d=M1 /></svg></table>",
        "| (icon 1) | (icon 2) | (icon 1) |",
    ),
    "drawn checkbox": (
        "<ul><li><label><input type=checkbox checked style='opacity:0'></label> Feed</ul>",
        "- [x] Feed",
    ),
    "note on code": (
        "<pre><code>port = 1 <span tabindex=0><span hidden>Any free one.</span></span></code></pre>",
        "port = 1 (1)\n```\n\n1. Any free one.",
    ),
    "struck block": (
        "<p style='text-decoration:line-through'>A jar costs nine pounds.</p>",
        "~~A jar costs nine pounds.~~",
    ),
    "drawn diff": (
        "<style>.a::before{content:'+'}.d::before{content:'-'}</style>"
        "<pre><code><span class=d>x = 1</span>\n<span class=a>x = 2</span></code></pre>",
        "-x = 1\n+x = 2",
    ),
    "marked diff": (
        "<pre><del>a</del>\n<ins>b</ins>\nf(<del>1</del><ins>2</ins>)</pre>",
        "-a\n+b\nf([-1-]{+2+})",
    ),
    "accordion": (
        "<h3><button aria-expanded=false aria-controls=a>Do they sting?</button></h3><div id=a hidden>Seldom.</div>",
        "### Do they sting?\n\nSeldom.",
    ),
    "accordion by height": (
        "<h3 style='cursor:pointer'>When?</h3><div style='height:0;overflow:hidden;visibility:hidden'><p>In May.</div>",
        "### When?\n\nIn May.",
    ),
    "found by a search": ("<h3>Where?</h3><div hidden=until-found><p>By the hedge.</div>", "By the hedge."),
    "definition on a click": (
        "<dl><dt onclick=''>Why?<dd style='display:none'>Honey.</dl>",
        "Why?\n\nHoney.",
    ),
    "named tabs": (
        "<div role=tablist><button role=tab aria-selected=true aria-controls=a>pip</button>"
        "<button role=tab aria-selected=false aria-controls=b>uv</button><button role=tab aria-selected=false>apt</button>"
        "</div><div role=tabpanel id=a><pre>pip install</pre></div><div role=tabpanel id=b hidden><pre>uv add</pre></div>",
        "apt (not loaded until it is clicked)\n\n**pip**\n\n```\npip install\n```\n\n**uv**\n\n```\nuv add\n```",
    ),
    "tabs by order": (
        "<div><ul><li role=tab aria-selected=false>C<li role=tab aria-selected=true>Go</ul>"
        "<div><div role=tabpanel hidden><pre>cc</pre></div><div role=tabpanel><pre>go</pre></div></div></div>",
        "**C**\n\n```\ncc\n```\n\n**Go**\n\n```\ngo\n```",
    ),
    "radio tabs": (
        "<div><input type=radio name=t id=a checked hidden><input type=radio name=t id=b hidden><label for=a>Mac</label>"
        "<label for=b>BSD</label><div><div class=p><pre>brew</pre></div><div class=p hidden><pre>pkg</pre></div></div></div>",
        "**Mac**\n\n```\nbrew\n```\n\n**BSD**\n\n```\npkg\n```",
    ),
    "plain tabs": (
        "<div><button class=on>Day</button><button>Night</button></div><div class=p>They fly.</div>"
        "<div class=p hidden>They fan.</div>",
        "**Day**\n\nThey fly.\n\n**Night**\n\nThey fan.",
    ),
}


@pytest.mark.parametrize("name", KEPT)
def test_meaning_is_kept(read, name):
    markup, wanted = KEPT[name]
    assert wanted in read(markup)


def test_what_no_reader_could_open_stays_out(read):
    assert "SECRET" not in read(
        """<h2>Notes</h2><div hidden>SECRET</div><p><button>Buy</button></p><div hidden>SECRET</div>
        <div role=tabpanel hidden>SECRET</div><button hidden aria-controls=a>More</button><hr><div id=a hidden>SECRET</div>
        <button aria-haspopup=menu aria-expanded=false aria-controls=b>Menu</button><ul id=b hidden><li>SECRET</ul>
        <div><button>Share</button><button>Print</button></div><div class=c>Wide</div><div class=c hidden>SECRET</div>
        <button aria-expanded=false aria-controls=d>More</button><div id=d hidden>Open <b hidden>SECRET</b></div>""",
        full=True,
    )


def test_what_is_left_out_is_named_and_can_be_asked_for(client, site):
    url = site.page(
        f"<article><h1>Bees</h1>{(FIRST + LAST) * 3}</article><footer><h2>Keepers</h2><p>Ring the shed.</footer>"
    )
    first = client.call("web_fetch", url=url).text
    assert 'Left out: "Keepers"' in first
    assert "shed" not in first
    assert "Ring the shed." in client.call("web_fetch", url=url, query="Keepers").text


LOGIN = (
    "<form><input aria-label=Nutzer><input type=password aria-label=Kennwort><button>Weiter</button></form>"
)
WALLS = {
    "frame": ("<iframe src='/captcha/?cid=1' width=400 height=300></iframe>", {}, "CAPTCHA"),
    "widget": (
        "<p>Bitte bestätigen.</p><form><div class=h-captcha style='height:60px'></div></form>",
        {},
        "CAPTCHA",
    ),
    "header": (
        "<p>少々お待ちください",
        {"status": 403, "headers": {"cf-mitigated": "challenge"}},
        "bot check",
    ),
    "words": ("Please wait for verification", {}, "bot check"),
    "login": (f"<main><h1>Anmelden</h1>{LOGIN}</main>", {}, "login"),
    "article on walls": (f"<article>{FIRST}<p>It may say: Verify you are human.{LAST}</article>", {}, None),
    "form with a captcha": ("<form><textarea></textarea><div class=g-recaptcha>x</div></form>", {}, None),
    "login box": (f"<header>{LOGIN}</header><main><h1>Hours</h1><p>Nine to five.</main>", {}, None),
    "login column": (
        f"<div>{LOGIN}</div><div><h1>Hours</h1><p>We open from nine to five on weekdays.</div>",
        {},
        None,
    ),
}


@pytest.mark.parametrize("name", WALLS)
def test_a_wall_is_known_in_any_language_and_content_is_none(open_page, name):
    markup, options, wall = WALLS[name]
    tab = open_page(markup, **options)
    assert tab.call("read").data.get("wall") == wall
    assert tab.first.data.get("challenge") == (None if wall == "login" else wall)
