"""The back end for an adopted server. Each test also proves that a bystander's tab came to no harm."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from tests.rig import Tab, Wire, free_port, ref, wait_for

LOG = "<script>const log = []; addEventListener('click', (e) => log.push(e.target.id))</script>"


@pytest.fixture
def shared_home(shared_homes):
    return shared_homes("stock")


@pytest.fixture(scope="module")
def bystander(shared_homes, site):
    with shared_homes("stock").client() as client:
        tab = Tab(client, site.page("<h1>Bystander</h1>"))
        tab.js("window.kept = 1")
        yield tab


@pytest.fixture(autouse=True)
def unharmed(shared_home, bystander):
    yield
    assert bystander.js("window.kept") == 1
    assert "destroying session" not in shared_home.stock.log()


def test_a_form_is_filled_with_trusted_input_and_leaves_no_trace(open_page, site, shared_home):
    done = site.route(lambda request: request.reply(f"<h1>Got {request.form['word']}</h1>"))
    tab = open_page(f"""<script>const before = Object.keys(window), seen = new Set();
        for (const type of ['input', 'click']) addEventListener(type, (e) => seen.add(`${{type}} ${{e.isTrusted}}`))
        </script><form action={done} method=post><label>Confirm password <input type=password name=no></label>
        <label>Password <input type=password name=pw></label><label>Word <input name=word value=old></label>
        <label>Fine <input type=checkbox></label><button>Go</button></form>""")
    markup = tab.js("document.body.outerHTML")
    typed = tab.call("type", ref=tab.ref('textbox "Password"'), text="hunter2").text
    tab.click('checkbox "Fine"')
    assert tab.js("[no, pw] = document.forms[0]; [no.value, pw.value.length, ...seen]") == [
        *("", 7, "input true", "click true")
    ]
    assert tab.js("Object.keys(window).filter((name) => !before.includes(name))") == ["no", "pw"]
    assert tab.js("document.body.outerHTML") == markup
    assert "hunter2" not in typed + tab.snapshot() + shared_home.stock.log()
    assert "Got né 😀" in tab.call("type", ref=tab.ref('textbox "Word"'), text="né 😀", pressEnter=True).text
    assert site.count(done, "POST") == 1


def test_refs_stay_with_their_elements(open_page, fails):
    tab = open_page(f"""{LOG}<button id=all>Delete all</button><button id=one>Delete</button>
        <button id=pay>Pay now</button><button id=icon style="width:30px;height:30px"></button>
        <ul><li>Alpha <button id=alpha>Remove</button><li>Beta <button id=beta>Remove</button></ul>
        <button id=shifty>Keep</button>""")
    alpha = next(ref(row, "Remove") for row in tab.text.split("\n") if "Remove" in row)
    tab.js("""const list = document.querySelector('ul'); list.append(list.firstChild); shifty.textContent = 'Erase';
        document.body.insertAdjacentHTML('afterbegin', '<button id=intruder>Delete</button>')""")
    tab.click('button "Delete" ')
    tab.click("icon")
    tab.call("click", ref=alpha)
    with fails("stale_ref", "Erase"):
        tab.click('button "Keep"')
    assert tab.js("log") == ["one", "icon", "alpha"]


def test_a_click_lands_on_nothing_but_its_element(open_page, fails):
    tab = open_page(f"""{LOG}<div style="position:relative"><button id=buy>Buy</button>
        <div role=dialog aria-label="Cookie notice" style="position:absolute;inset:0"></div></div>
        <button disabled>Send</button>
        <div id=row role=option aria-label=Row style="display:flex;justify-content:space-between;width:300px">
        <span id=left>Left</span><button id=trap>Delete</button><span id=right>Left</span></div>
        <button id='a"b' aria-label='it&apos;s, "odd" >> \\ 😀'>x</button><div id=host></div>
        <script>host.attachShadow({{mode: 'open'}}).innerHTML = '<p><button>Inside</button>'</script>""")
    with fails("not_actionable", "Cookie notice"):
        tab.click('button "Buy"')
    with fails("not_actionable", "disabled"):
        tab.click('button "Send"')
    for line in ('option "Row"', "odd", "Inside"):
        tab.click(line)
    assert tab.js("log") == ["left", 'a"b', "host"]


def test_an_element_that_swaps_places_under_the_mouse_is_not_mistaken(open_page):
    tab = open_page(f"""{LOG}<div id=box><button id=keep>Keep</button><button id=drop>Drop</button></div>
        <script>keep.addEventListener('mouseover', () => box.append(keep), {{once: true}})</script>""")
    tab.click('button "Keep"')
    assert tab.js("log") == ["keep"]


def test_what_cannot_work_says_so(open_page, fails, tmp_path):
    tab = open_page("""<button onclick="window.sure = confirm('Sure?')">Delete</button>
        <label>Photo <input type=file></label><label>Contract <input type=file></label>""")
    (tmp_path / "a.txt").write_text("a")
    tab.click('button "Delete"')
    with fails("unsupported", "dismisses"):
        tab.act({"action": "accept"})
    with fails("unsupported", "upload"):
        tab.act({"action": "upload", "on": "Contract", "text": "a.txt"})
    assert tab.js("[sure, ...[...document.querySelectorAll('input')].map((one) => one.files.length)]") == [
        False,
        0,
        0,
    ]


@pytest.mark.slow
def test_failed_navigations_wipe_and_leak_nothing(shared_home, client, site, fails):
    dead = f"http://127.0.0.1:{free_port()}/"

    def fail(_):
        with shared_home.client() as other, fails("navigation_failed", "CONNECTION_REFUSED"):
            other.call("camofox_create_tab", url=dead)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fail, range(5)))
    tab = Tab(client, site.page("Down", status=503))
    assert tab.first.data["status"] == 503
    for _ in range(3):
        with fails("navigation_failed"):
            tab.call("navigate", url=dead)
    wait_for(lambda: shared_home.stock.http.get("/health").json()["consecutiveFailures"] == 0)
    assert "Fine" in tab.call("navigate", url=site.page("<h1>Fine</h1>")).text
    wait_for(lambda: len(shared_home.stock.tabs()) == 2)


def test_a_typed_address_gets_strict_cookies_and_no_referrer(client, site):
    tab = Tab(client, site.page("In", headers={"Set-Cookie": "strict=1; SameSite=Strict"}))
    tab.call("navigate", url=site.page("Elsewhere").replace("127.0.0.1", "localhost"))
    echo = site.route(
        lambda request: request.reply(f"{request.headers['Cookie']} {request.headers['Referer']}")
    )
    assert "strict=1 None" in tab.call("navigate", url=echo).text


@pytest.mark.slow
def test_the_eleventh_tab_is_refused(shared_home, client, fails):
    wait_for(lambda: len(shared_home.stock.tabs()) == 1)
    tabs = [Tab(client, "about:blank") for _ in range(9)]
    with fails("limit", "10 tabs"):
        Tab(client, "about:blank")
    tabs[0].call("close_tab")
    Tab(client, "about:blank")
    assert "recycled" not in shared_home.stock.log()


def test_scripts_that_throw_hang_or_strain_json(open_page, fails):
    tab = open_page("<meta http-equiv=Content-Security-Policy content=\"script-src 'none'\"><h1>Strict</h1>")
    with fails("script_error", "Browser closed"):
        tab.js("throw new Error('Browser closed')")
    with fails("timeout"):
        tab.js("new Promise(() => {})", timeout=200)
    assert tab.js("await new Promise((done) => setTimeout(done, 150, 2n))") == {
        "$type": "bigint",
        "value": "2",
    }
    assert tab.js("'😀'.slice(0, 1)") == "\ufffd"
    assert "reopened" not in tab.snapshot()


def test_busy_tabs_stall_no_one_and_close_safely(shared_home, site, bystander):
    started = site.serve("")
    spin = f"const x = new XMLHttpRequest(); x.open('GET', '{started}', false); x.send();"
    held, release = site.held()
    spin += f" x.open('GET', '{held}', false); x.send()"
    with Wire(shared_home) as wire:
        tabs = []
        for _ in range(4):
            wire.start("camofox_create_tab", url=site.page("Busy"))
            tabs.append(wire.read()["result"]["structuredContent"]["tabId"])
        for tab in tabs:
            wire.start("camofox_evaluate", tabId=tab, expression=spin)
        wait_for(lambda: site.count(started) >= 2)
        assert "Bystander" in bystander.snapshot()
    wait_for(lambda: not any(one["calls"] for one in shared_home.status()["sessions"]))
    release.set()
    wait_for(lambda: len(shared_home.stock.tabs()) == 1)
    assert site.count(started) == 2


def test_a_popup_joins_the_session_and_may_close_itself(shared_home, client, open_page, site):
    popup = site.page("<button onclick=\"opener.document.title = 'Allowed'; window.close()\">Allow</button>")
    tab = open_page(f"<button onclick=\"window.open('{popup}')\">Sign in</button>")
    assert "A new tab opened" in tab.click("Sign in")
    other = client.call("camofox_list_tabs").data["tabs"][1]["tabId"]
    assert "has closed" in client.call("camofox_click", tabId=other, selector="button").text
    assert tab.js("document.title") == "Allowed"
    wait_for(lambda: len(shared_home.stock.tabs()) == 2)


def test_a_link_to_a_slow_page_is_followed_once(open_page, site):
    slow = site.page("<h1>At last</h1>", delay=3.5)
    assert "At last" in open_page(f"<a href={slow}>Slow</a>").click("Slow")
    assert site.count(slow) == 1


def test_downloads_are_saved(open_page, site):
    file = site.serve("a,b", mime="text/csv", headers={"Content-Disposition": "attachment; filename=t.csv"})
    tab = open_page(f"<a href={file} download>Get</a>")
    for text in (tab.click("Get"), tab.call("navigate", url=file).text):
        with open(text.partition('"t.csv" to ')[2].split("\n")[0]) as saved:
            assert saved.read() == "a,b"


def test_scroll_history_and_pictures(open_page, site):
    tab = open_page("""<body style=margin:0><div style=height:2400px></div>
        <button style="width:80px;height:40px;border:0;background:#f00;color:#f00">Red</button>""")
    assert "by 300 px" in tab.call("scroll", direction="down", amount=300).text
    red = Image.open(io.BytesIO(tab.call("screenshot", ref=tab.ref("Red")).images[0]))
    assert (red.size, red.getpixel((40, 20))[:3]) == ((80, 40), (255, 0, 0))
    tiles = tab.call("screenshot", fullPage=True).images
    assert [Image.open(io.BytesIO(tile)).height for tile in tiles] == [2000, 440]
    assert tab.call("snapshot").images[0].startswith(b"\x89PNG")
    tab.call("navigate", url=(second := site.page("<h1>Second</h1>")))
    assert "Second" in tab.act({"action": "reload"})
    assert site.count(second) == 2
    assert "Red" in tab.act({"action": "back"})


def test_a_tab_that_the_server_dropped_reopens(shared_home, open_page):
    tab = open_page("<h1>Mine</h1>", title="Dropped")
    name = next(one["tabId"] for one in shared_home.stock.tabs() if one["title"] == "Dropped")
    shared_home.stock.http.delete(f"/tabs/{name}", params={"userId": "pi"})
    assert "was reopened" in tab.snapshot()
    assert "Mine" in tab.text
