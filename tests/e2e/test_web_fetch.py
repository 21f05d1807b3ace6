"""web_fetch and camofox_read, on the real server."""

import io
import random
import struct
import threading
import zlib
from contextlib import suppress
from pathlib import Path

import pytest
from PIL import Image

from pifoxctl import ToolFailed
from pifoxd.browser.loading import LOAD_REQUEST_SECONDS
from tests.rig import Wire, free_port

everywhere = pytest.mark.also("firefox", "stock")
PROSE = "<p>The scheduler runs each task until it yields, and then picks the next one that is ready.</p>" * 4


def png(width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    head = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    rows = chunk(b"IDAT", zlib.compress((b"\0" + b"\x80" * width) * height))
    return b"\x89PNG\r\n\x1a\n" + head + rows + chunk(b"IEND", b"")


def pdf(*pages):
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for text in pages:
        drawn = f"BT/F 12 Tf 20 50 Td({text})Tj ET"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]{font}/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream")
    body = "".join(f"{n} 0 obj\n{one}\nendobj\n" for n, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


@pytest.fixture
def fetch(client):
    return lambda url, **options: client.call("web_fetch", url=url, **options)


@everywhere
@pytest.mark.slow
def test_a_documentation_page(client, fetch, site):
    url = f"{site.url}/library/json.html"
    result = fetch(site.serve("", status=302, headers={"Location": url}))
    assert (result.data["url"], result.data["status"]) == (url, 200)
    assert result.data["title"].startswith("json — JSON encoder")
    assert "```python3\n>>> import json\n>>> json.dumps(['foo', {'bar'" in result.text
    assert "| JSON | Python |\n| --- | --- |\n| object | dict |" in result.text
    assert f"]({site.url}/library/marshal.html#module-marshal)" in result.text
    assert "Report a Bug" not in result.text
    assert "Report a Bug" in fetch(url, full=True).text
    assert fetch(f"{url}#exceptions").data["markdown"].startswith("## Exceptions")
    narrowed = fetch(url, query="repeated names").data["markdown"]
    assert "Repeated Names Within an Object" in narrowed
    assert "Basic Usage" not in narrowed
    assert client.call("camofox_list_tabs").data["tabs"] == []


@everywhere
def test_what_is_hidden_stays_out_and_shadow_roots_and_frames_come_in(fetch, site):
    inner = site.page("<p>framed")
    text = fetch(
        site.page(f"""<style>.gone{{display:none}}</style>
        <p>plain<p class=gone>SECRET<p hidden>SECRET<p style="opacity:0">SECRET<p style="font-size:0">SECRET
        <div style="visibility:hidden">SECRET <b style="visibility:visible">peeks</b></div>
        <p style="position:absolute;left:-9999px">SECRET<div style="height:0;overflow:hidden">SECRET</div>
        <div style="overflow:hidden"><p style="position:fixed">pinned</div>
        <noscript>SECRET</noscript><input type=hidden value=SECRET>
        <p style="opacity:0;transition:opacity 1s">fades</p><details><summary>More</summary>folded</details>
        <form><input name=childNodes><input name=localName><input name=hasAttributes>in a form</form>
        <div style="display:flex"><span>left</span><span>right</span></div>
        <div style="white-space:pre;font-family:monospace">if a:\n    b</div>
        <pre><div style="display:flex"><span>x = </span><span>1</span></div><div> y</div></pre>
        <x-card id=card><i slot=a>slotted</i><i slot=none>SECRET</i></x-card><iframe src="{inner}"></iframe>
        <script>card.attachShadow({{mode:'open'}}).innerHTML = '<p>shadow <slot name=a></slot>'</script>"""),
        full=True,
    ).text
    assert "SECRET" not in text
    for shown in (
        "plain",
        "peeks",
        "fades",
        "folded",
        "in a form",
        "left right",
        "shadow *slotted*",
        "framed",
    ):
        assert shown in text
    assert "```\nif a:\n    b\n```" in text
    assert "```\nx = 1\n y\n```" in text


@everywhere
def test_it_waits_for_what_scripts_draw(fetch, site):
    data = site.serve("from the API", delay=0.6)
    draw = f"setTimeout(async () => root.textContent = await (await fetch('{data}')).text(), 900)"
    assert (
        "from the API" in fetch(site.page(f"<nav>Home</nav><div id=root></div><script>{draw}</script>")).text
    )


def test_it_waits_out_a_placeholder_and_a_request_behind_a_full_page(fetch, site):
    late = "<script>setTimeout(() => p.textContent = 'Arrived', 1800)</script>"
    assert fetch(site.page(f"<p id=p>Loading…</p>{late}")).data["markdown"] == "Arrived"
    data = site.serve("The last paragraph.", delay=LOAD_REQUEST_SECONDS + 0.1)
    draw = f"<script>fetch('{data}').then(r => r.text()).then(text => p.append(text))</script>"
    assert "The last paragraph." in fetch(site.page(f"{PROSE}<p id=p>Then:</p>{draw}")).text


def test_it_follows_a_script_past_a_dialog_and_a_passing_bot_check(fetch, site):
    last = site.page("the real thing")
    check = site.page(
        f"Checking your browser<script>setTimeout(() => location = '{last}', 900)</script>", status=503
    )
    result = fetch(site.page(f"<script>confirm('Sure?'); location = '{check}'</script>"))
    assert (result.data["markdown"], result.data["status"]) == ("the real thing", 200)


@everywhere
def test_going_on_does_not_load_again(fetch, site, shared_home):
    paragraphs = [f"Paragraph {n} 😀 " + "of some length, " * 60 + "ends." for n in range(120)]
    url = site.page("<article><p>" + "<p>".join(paragraphs))
    results = [fetch(url)]
    while offset := results[-1].data.get("nextOffset"):
        assert f"offset={offset}" in results[-1].text
        results.append(fetch(url, offset=offset))
    assert "\n\n".join(one.data["markdown"] for one in results).split("\n\n") == paragraphs
    assert (len(results), site.count(url)) == (3, 1)
    with shared_home.client() as other:
        assert "afresh" in other.call("web_fetch", url=url, offset=100).text
    assert site.count(url) == 2


@everywhere
def test_text_comes_back_as_it_is(fetch, site):
    for mime, text in [
        ("text/plain", "naïve  *text*\n\n\t<b>日本</b>\n"),
        ("text/markdown; charset=utf-8", "# Title\n\n- é\n"),
        ("application/json", '{"a":  [1, 12345678901234567890], "é": "<p>"}'),
        ("application/xml", "<a><b>é</b></a>"),
    ]:
        assert fetch(site.serve(text, mime=mime)).data["markdown"] == text, mime
    assert fetch(site.page("just three words")).data["markdown"] == "just three words"
    japanese = "日本語のページ"
    for body, mime in [
        (f"<meta charset=Shift_JIS>{japanese}", "text/html"),
        (japanese, "text/plain; charset=shift_jis"),
    ]:
        assert fetch(site.serve(body.encode("shift_jis"), mime=mime)).data["markdown"] == japanese


@everywhere
def test_images(fetch, site):
    assert fetch(site.serve(png(30, 20), mime="image/png")).images == [png(30, 20)]
    large = fetch(site.serve(png(3000, 2500), mime="image/png"))
    assert 500 < max(struct.unpack(">II", large.images[0][16:24])) <= 2000
    assert Path(large.data["path"]).read_bytes() == png(3000, 2500)


@everywhere
def test_pdfs(fetch, site):
    url = site.serve(pdf("First words", "Second words"), mime="application/pdf")
    assert fetch(url).data["markdown"] == "## Page 1\n\nFirst words\n\n## Page 2\n\nSecond words"
    assert fetch(f"{url}#page=2").data["markdown"] == "## Page 2\n\nSecond words"
    scan = fetch(site.serve(pdf(""), mime="application/pdf", headers={"Content-Disposition": "attachment"}))
    assert "pages are blank" in scan.text
    assert Path(scan.data["path"]).read_bytes() == pdf("")


def once(site, body, **options):
    """An address that gives its content only the first time."""

    def answer(request):
        if site.count(url) + site.count(url, "POST") > 1:
            return request.reply("Gone", 410)
        return request.reply(body, headers={"Cache-Control": "no-store"}, **options)

    url = site.route(answer)
    return url


@pytest.mark.also("firefox")
def test_an_answer_is_asked_for_only_once(fetch, site, open_page):
    assert "Your ticket" in fetch(once(site, pdf("Your ticket"), mime="application/pdf")).text
    assert fetch(once(site, "naïve “Ý” 日本", mime="text/plain")).data["markdown"] == "naïve “Ý” 日本"
    statement = once(site, pdf("Balance 12"), mime="application/pdf")
    tab = open_page(
        f"<form method=post action={statement}><button>Statement</button></form><button>Other</button>"
    )
    assert "camofox_read gives its text" in tab.click('"Statement"')
    assert "Balance 12" in tab.call("read").text
    tab.click('"Other"')
    assert "Balance 12" not in tab.call("read").text
    assert (site.count(statement, "POST"), site.count(statement)) == (1, 0)


def test_a_scan_comes_as_pictures_a_few_at_a_time(fetch, site):
    pages = [Image.new("RGB", (300, 400), (40 * number, 0, 0)) for number in range(6)]
    pages[0].save(scan := io.BytesIO(), "PDF", save_all=True, append_images=pages[1:])
    url = once(site, scan.getvalue(), mime="application/pdf")
    first = fetch(url)
    second = fetch(url, offset=first.data["nextOffset"])
    assert second.data["markdown"].startswith("## Page 5")
    reds = [Image.open(io.BytesIO(one)).getpixel((50, 50))[0] for one in first.images + second.images]
    assert [round(red / 40) for red in reds] == list(range(6))


@pytest.mark.also("firefox")
def test_content_that_is_in_the_html_waits_for_its_styles_and_nothing_else(fetch, site):
    never, styles = site.serve("", delay=600), site.serve(".gone{display:none}", mime="text/css", delay=0.3)
    late = f"<img src={never}?1><div id=ad-top></div><script async src={never}?2></script><script defer src={never}?3>"
    for end in late, f"<script src={never}?4>":
        result = fetch(
            site.page(f"<link rel=stylesheet href={styles}>{PROSE}<p class=gone>SECRET</p>{end}</script>"),
            timeout=60,
        )
        assert "scheduler" in result.text
        assert "SECRET" not in result.text
        assert "still loading" not in result.text


def test_a_script_is_waited_for_if_text_follows_it_or_it_has_a_gap_to_fill(fetch, site):
    script = site.serve("window.prices?.append('Filled in')", mime="text/javascript", delay=0.5)
    assert "The end" in fetch(site.page(f"{PROSE}<script src={script}></script><p>The end.")).text
    assert (
        "Filled in"
        in fetch(site.page(f"{PROSE}<div id=prices></div><script async src={script}></script>")).text
    )


@everywhere
def test_the_browsers_error_page_is_no_content(fetch, site, fails, client):
    closed = f"http://127.0.0.1:{free_port()}/who"
    for onward in (
        f'<meta http-equiv=refresh content="0;url={closed}">',
        f"<script>location = '{closed}'</script>",
    ):
        url = site.page(f"<p>Redirecting…</p>{onward}")
        with fails("navigation_failed", "did not load"):
            fetch(url)
        with fails("navigation_failed", "did not load"):
            client.call("camofox_create_tab", url=url)


@everywhere
def test_other_things_are_saved(fetch, site, shared_home):
    data = random.Random(0).randbytes(5000)
    headers = {"Content-Disposition": 'attachment; filename="../../report.bin"'}
    path = Path(fetch(site.serve(data, mime="application/octet-stream", headers=headers)).data["path"])
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (data, 0o600)
    assert path.parent == shared_home.path / "artifacts"
    assert Path(fetch(site.serve(data, mime="video/mp4")).data["path"]).read_bytes() == data


@everywhere
def test_errors_and_walls_are_named(fetch, site, fails, backend):
    with fails("navigation_failed", "404 Not Found", "No such thing"):
        fetch(site.page("No such thing", status=404))
    with fails("navigation_failed", "422", "bad field"):
        fetch(site.serve('{"error": "bad field"}', status=422, mime="application/json"))
    with fails("navigation_failed", "error status" if backend == "stock" else "500"):
        fetch(site.serve("", status=500))
    with fails("blocked", "CAPTCHA"):
        fetch(site.page("Please verify you are human", status=403))
    login = site.page("<input type=password>", "/login", title="Sign in")
    with fails("blocked", "login wall"):
        fetch(site.serve("", status=302, headers={"Location": login}))
    with fails("blocked", "http"):
        fetch("file:///nothing")


@pytest.mark.also("stock")
def test_it_has_the_sessions_logins(fetch, site, open_page):
    open_page("<script>document.cookie = 'reader=ada; path=/'</script>")
    assert "reader=ada" in fetch(site.route(lambda request: request.reply(request.headers["Cookie"]))).text


@pytest.mark.also("firefox")
@pytest.mark.parametrize("before", [0, 1, 2])
@pytest.mark.slow
def test_a_fetch_leaves_nothing_for_the_next_but_logins(shared_home, site, before):
    def fetch(url):
        return client.call("web_fetch", url=url).text

    seen = "document.write(`<p>Had ${window.name || 'no name'}, ${sessionStorage.a}, ${localStorage.a}.`)"
    marks = site.page(f"{PROSE}<script>{seen}; name = sessionStorage.a = localStorage.a = 'mark'</script>")
    pushes = site.page(f"{PROSE}<script>history.pushState(null, '', '?more')</script>")
    goes_back = site.page(
        f"{PROSE}<p id=x></p><script>history.go(-2)</script>", headers={"Cache-Control": "no-store"}
    )
    with shared_home.client(profile=f"fetches-{before}") as client:
        for number in range(before):
            assert f"Had no name, undefined, {'mark' if number else 'undefined'}." in fetch(marks)
        fetch(pushes)
        with suppress(ToolFailed):  # It may get back as far as a blank page.
            assert pushes not in fetch(goes_back)
        assert "Had no name, undefined" in fetch(marks)
    assert site.count(pushes) == 1


def test_a_page_that_hangs_after_it_is_read_holds_up_no_later_fetch(fetch, site):
    assert (
        "scheduler"
        in fetch(
            site.page(f"{PROSE}<script>onpagehide = onbeforeunload = () => {{ for (;;); }}</script>")
        ).text
    )
    for _ in range(3):
        assert "scheduler" in fetch(site.page(PROSE)).text


def test_the_time_limit_gives_what_is_there_or_says_so(fetch, site, fails):
    never = site.serve("", delay=60)
    result = fetch(site.page(f"<p>So far</p><script src='{never}'></script>"), timeout=4)
    assert "So far" in result.text
    assert "still loading" in result.text
    with fails("timeout", "within 1 s"):
        fetch(never, timeout=1)


def test_fetches_run_side_by_side(client, site, shared_home):
    together = threading.Barrier(4, timeout=60)
    urls = [site.route(lambda request: request.reply(f"number {together.wait()}")) for _ in range(4)]
    client.status()
    with Wire(shared_home) as wire:
        for url in urls:
            wire.start("web_fetch", url=url)
        texts = {wire.read()["result"]["structuredContent"]["markdown"] for _ in urls}
    assert texts == {f"number {n}" for n in range(4)}
    loaded = " ".join(one.path for one in shared_home.daemon().memory_maps())
    assert "selectolax" not in loaded
    assert "pdfium" not in loaded


@everywhere
def test_reading_a_tab_as_it_stands_leaves_no_trace(open_page):
    tab = open_page(f"""<h1>Tasks</h1>{PROSE}<h2>Later</h2><p id=p>before</p><script>var changes = 0;
        new MutationObserver(() => changes++).observe(document, {{subtree: true, childList: true, attributes: true}})
        </script>""")
    tab.js("p.textContent = 'after </page> all'")
    state = "[changes, Object.getOwnPropertyNames(window).length]"
    before = tab.js(state)
    text = tab.call("read").text
    assert "## Later\n\nafter" in text
    assert text.count("</page>") == 1
    assert tab.js(state) == before
    outline = tab.call("read", view="outline").data["markdown"]
    offset = int(outline.rpartition("## Later (offset ")[2].rstrip(")"))
    assert tab.call("read", offset=offset).data["markdown"].startswith("## Later")


def test_the_command_prints_the_markdown(shared_home, site):
    assert "\n# Hello\n" in shared_home.ctl("fetch", site.page("<h1>Hello</h1>")).stdout
