"""The tools for a developer's own pages. Each holds for one tab alone."""

import base64
import io
import json

import pypdfium2
import pytest
from PIL import Image

from pifoxctl import Client
from tests.rig import Tab, ref, wait_for

firefox_too = pytest.mark.also("firefox")


@firefox_too
def test_the_console_has_places_addresses_and_earlier_pages(open_page, site):
    tab = open_page(
        "<img src=/missing.png><button onclick='total({})'>Boom</button>"
        "<script>\nfunction total(cart) { return cart.items.length }</script>"
    )
    tab.click('"Boom"')
    thrown, failed = tab.call("console", level="error").data["messages"]
    assert (thrown["level"], thrown["earlierPage"]) == ("exception", False)
    assert [place.split(":")[1] for place in thrown["stack"]] == ["2", "1"]
    assert f"GET {site.url}/missing.png answered 404" in failed["text"]
    tab.call("navigate", url=site.page("<script>console.error('new')</script>"))
    lines = tab.call("console").text
    assert '\nerror "new"' in lines
    assert lines.count("(earlier page)") == 2


def test_logged_objects_show_their_values_and_a_logged_error_its_place(open_page, backend):
    tab = open_page("""<script>console.log('state', {a: {b: [1, 2]}, get c() { window.noticed = 1 }}, new Proxy([3], {}))
        function check() { return new Error('no stock') }
        console.error(check())</script>""")
    failed, state = tab.call("console").data["messages"]
    if backend == "camoufox":  # It keeps getters and proxies from a script that is not the page's.
        assert state["text"] == 'state {"a": {"b": [1, 2]}} Array'
    else:
        assert state["text"] == 'state {"a": {"b": [1, 2]}, "c": (getter)} [3]'
    assert (failed["text"], failed["stack"][0].split(":")[1]) == ("Error: no stock", "2")
    assert not tab.js("'noticed' in window")


def test_a_trace_may_begin_before_the_browser(new_home, site):
    home = new_home()
    for words in ["trace", "start"], ["open", site.page("")]:
        home.ctl(*words)
    assert "trace of 1 calls" in home.ctl("trace", "stop").stdout


@firefox_too
def test_a_request_in_full_without_its_credentials(open_page, site, backend):
    api = site.serve("{}", delay=0.2, headers={"Set-Cookie": "next=fresh; Path=/none", "X-Served-By": "shed"})
    tab = open_page("<script>document.cookie = 'theme=ink'</script>")
    sent = {
        "method": "POST",
        "headers": {"Authorization": "Bearer abc", "X-Api-Key": "k1"},
        "body": '{"n": 2, "password": "pw"}',
    }
    tab.js(f"await (await fetch('{api}', {json.dumps(sent)})).text()")
    [listed] = wait_for(
        lambda: [one for one in tab.call("network", query="POST").data["requests"] if one["done"]]
    )
    result = tab.call("request", id=listed["id"])
    for line in (
        "> authorization: Bearer ••••",
        "> x-api-key: ••••",
        "theme=••••",
        "< set-cookie: next=••••; Path",
        "< x-served-by: shed",
    ):
        assert line in result.text
    assert not {"abc", "k1", "ink", "fresh", "pw"} & {
        *json.dumps(result.raw).replace("\\", " ").replace('"', " ").split()
    }
    assert ("no request's body" if backend == "firefox" else '\n{"n": 2, "password": "••••"}') in result.text
    assert result.data["timing"]["total"] >= 200


@firefox_too
def test_routes_mock_delay_and_fail_for_one_tab(open_page, site, fails):
    api = site.serve("real", "/api/stock")
    tab, other = open_page(""), open_page("")
    ask = "await fetch('/api/stock?page=1').then(async r => [r.status, await r.text()], () => 'failed')"
    tab.call("route", url="**/api/*", status=503, body={"error": "down"})
    assert (tab.js(ask), other.js(ask)) == ([503, '{"error":"down"}'], [200, "real"])
    assert "503 (by a route)" in tab.call("network", failed=True).text
    tab.call("route", url="/api/stock", abort=True)
    assert tab.js(ask) == "failed"
    tab.call("route", url="/api/stock", delay=300)
    assert tab.js(f"const began = Date.now(); const got = {ask}; [got, Date.now() - began >= 290]") == [
        [200, "real"],
        True,
    ]
    assert "no routes" in tab.call("route", clear=True).text
    assert tab.js(ask) == [200, "real"]
    assert site.count(api) >= 3
    with fails("invalid_arguments"):
        tab.call("route", url="/api/stock")


STATE = """const media = (query) => matchMedia(query).matches;
const place = await Promise.race([new Promise((done) => navigator.geolocation.getCurrentPosition(
  (at) => done(at.coords.latitude), () => done(null))), new Promise((done) => setTimeout(done, 500, null))]);
return ({dark: media('(prefers-color-scheme: dark)'), calm: media('(prefers-reduced-motion)'), narrow: innerWidth < 500,
  phone: /Mobile/.test(navigator.userAgent), place, notifies: Notification.permission === 'granted', offline: !navigator.onLine,
  cut: await fetch(location, {cache: 'no-store'}).then(() => false, () => true)})"""


@firefox_too
def test_emulation_holds_for_one_tab_and_its_next_documents(open_page, fails, backend):
    page = "<meta name=viewport content='width=device-width'><button onclick=\"this.textContent = 'Tapped'\">Tap</button>"
    tab, other = open_page(page), open_page(page)
    usual = other.js(STATE)
    assert not any(usual.values())
    wanted = {"geolocation": {"latitude": 48.5, "longitude": 2}, "permissions": ["notifications"]}
    media = {"colorScheme": "dark", "reducedMotion": True}
    if backend == "firefox":
        with fails("unsupported", "chromium"):
            tab.call("emulate", **media)
        media = {}
    tab.call("emulate", device="Pixel 7", **media, **wanted)
    emulated = dict.fromkeys(usual, True) | {
        "place": 48.5,
        "offline": False,
        "cut": False,
        "dark": bool(media),
        "calm": bool(media),
    }
    assert tab.js(STATE) == emulated
    tab.text = tab.act({"action": "reload"})
    assert "Tapped" in tab.click('"Tap"')
    assert Image.open(io.BytesIO(tab.call("screenshot").images[0])).width == 412
    tab.call("emulate", offline=True)
    assert (tab.js(STATE), other.js(STATE)) == (emulated | {"offline": True, "cut": True}, usual)
    tab.call("emulate", clear=True)
    tab.act({"action": "reload"})
    assert tab.js(STATE) == usual
    with fails("unsupported", "throwaway"):
        tab.call("emulate", permissions=["camera"])
    with fails("invalid_arguments", "Pixel 7"):
        tab.call("emulate", device="Pixle 7")


@pytest.mark.slow
def test_routes_and_emulation_come_back_with_their_tab(new_home, backend, site):
    client = new_home(backend).client("dev")
    tab = Tab(
        client,
        site.page("<p id=p></p><script>fetch('/mocked').then(r => r.text()).then(t => p.append(t))</script>"),
    )
    tab.call("route", url="/mocked", body="Pretended")
    tab.call("emulate", colorScheme="dark")
    client.request("pifox/stop")
    assert "Pretended" in tab.snapshot()
    assert tab.js("matchMedia('(prefers-color-scheme: dark)').matches")


@pytest.mark.also("firefox", "stock")
def test_inspection_names_what_covers_cuts_and_overflows(open_page):
    tab = open_page(
        "<div id=card style='width:100px;overflow:hidden'><button style='width:160px;display:block'>Pay</button></div>"
        "<div class=veil style='position:fixed;inset:0;z-index:9'></div><form hidden><input type=password value=hush></form>"
    )
    button = tab.call("inspect", selector="button")
    assert button.data["box"]["width"] == 160
    assert "Covered by div.veil [e" in button.text and "z-index: 9" in button.text
    assert "Cut off by div#card [e" in button.text
    card = tab.call("inspect", ref=button.data["cutBy"]["ref"]).text
    assert "Overflowed by button" in card and "60 px at the right" in card and "overflow: hidden" in card
    hidden = tab.call("inspect", selector="input").text
    assert "Hidden by form" in hidden and "hush" not in hidden


@firefox_too
def test_an_audit_gives_refs_and_leaves_no_trace(open_page):
    tab = open_page(
        "<html lang=en><main><h1>Shop</h1><button onclick=\"this.append('Done')\"></button><p style='color:#ccc'>Faint</main>",
        headers={"Content-Security-Policy": "script-src 'unsafe-inline'"},
    )
    names = "Object.getOwnPropertyNames(window).length"
    before, found = tab.js(names), tab.call("audit")
    assert [fault["rule"] for fault in found.data["faults"]][:2] == ["button-name", "color-contrast"]
    assert "Done" in tab.call("click", ref=ref(found.text, '"button"')).text
    assert tab.js(names) == before


@firefox_too
def test_a_pdf_or_the_engines_that_can(open_page, backend, fails, tmp_path):
    tab = open_page("<h1>Invoice 7</h1>")
    if backend == "camoufox":
        with fails("unsupported", "chromium"):
            tab.call("pdf")
        return
    tab.call("pdf", savePath="out/invoice.pdf")
    assert (
        "Invoice 7"
        in pypdfium2.PdfDocument(tmp_path / "out/invoice.pdf")[0].get_textpage().get_text_bounded()
    )
    (tmp_path / "notes.pdf").write_text("mine")
    with fails("blocked"):
        tab.call("pdf", savePath="notes.pdf")


def test_a_screenshot_is_compared_with_a_saved_one(open_page, fails, tmp_path):
    tab = open_page(
        "<div id=box style='position:fixed;left:200px;top:100px;width:50px;height:30px;background:navy'></div>"
    )
    tab.call("screenshot", savePath="before.png")
    assert tab.call("compare", baseline="before.png").data["same"]
    tab.js("box.style.background = 'teal'")
    changed = tab.call("compare", baseline="before.png")
    assert changed.data["regions"] == [{"x": 200, "y": 100, "width": 50, "height": 30}]
    assert Image.open(io.BytesIO(changed.images[0])).getpixel((210, 110)) == (255, 0, 0)
    (tmp_path / "cut.png").write_bytes((tmp_path / "before.png").read_bytes()[:200])
    with fails("invalid_arguments", "no whole image"):
        tab.call("compare", baseline="cut.png")


@firefox_too
def test_a_local_file_opens_and_gets_no_other(client, tmp_path, tmp_path_factory, fails):
    (tmp_path / "notes.txt").write_text("SECRET")
    page = tmp_path / "my résumé.html"
    page.write_text("<h1>Café</h1><iframe src=notes.txt></iframe>")
    tab = Tab(client, page.name)
    assert "Café" in tab.text and "gets none" in tab.text and "SECRET" not in tab.snapshot()
    assert tab.js("(await fetch('notes.txt')).status") == 404
    page.write_text("<h1>Edited</h1>")
    assert "Edited" in tab.act({"action": "reload"})
    assert "Edited" in tab.call("navigate", url=page.as_uri()).text
    (outside := tmp_path_factory.mktemp("outside") / "other.html").write_text("SECRET")
    (tmp_path / "link.html").symlink_to(outside)
    for url in outside.as_uri(), "./link.html", "./notes.txt", f"https://local-file.invalid{outside}":
        with fails("blocked"):
            tab.call("navigate", url=url)


@firefox_too
@pytest.mark.slow
def test_http_authentication_is_named_and_takes_a_stored_secret(shared_home, site, fails):
    def guarded(request):
        if request.headers["Authorization"] == f"Basic {base64.b64encode(b'ada:open sesame').decode()}":
            return request.reply(f"<p>Staging. {request.headers['Authorization']}")
        return request.reply("No", 401, headers={"WWW-Authenticate": 'Basic realm="staging"'})

    def client_with(**secret):
        secrets = {"staging": {"site": site.url, "user": "ada", **secret}} if secret else {}
        env = shared_home.env | {"PIFOX_SECRETS": json.dumps(secrets)}
        return Client(profile="throwaway", env=env)

    url = site.route(guarded)
    with client_with() as client, fails("blocked", "HTTP authentication", "staging"):
        client.call("web_fetch", url=url)
    with client_with(value="not this") as client, fails("blocked", "rejected"):
        Tab(client, url)
    with client_with(value="open sesame") as client:
        tab = Tab(client, url)
        assert "Staging. Basic ••••" in tab.text
        assert tab.js("(await fetch(location)).status") == 200
