"""The browser keeps a profile, and the journal covers what it does not."""

import json
import shutil
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from pifoxd.profiles import folders
from pifoxd.profiles.journal import Journal
from tests.e2e.shop import on_disk, signed, who
from tests.rig import CAMOUFOX, OFFLINE_CHROMIUM, Tab, alive, wait_for

FORMAT_1 = Path(__file__).with_name("home-of-0.1.0")
DATABASE = """const opened = new Promise((done) => { const asked = indexedDB.open('auth');
asked.onupgradeneeded = () => asked.result.createObjectStore('t'); asked.onsuccess = () => done(asked.result) });
const inStore = async (mode, ask) => { const work = (await opened).transaction('t', mode), asked = ask(work.objectStore('t'));
return new Promise((done) => work.oncomplete = () => done(asked.result ?? null)) };"""


def kill_all(home):
    doomed = [home.daemon(), *home.tree()]
    for process in doomed:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(lambda: not any(map(alive, doomed)))


@pytest.mark.also("firefox")
def test_every_kind_of_storage_outlives_a_stop(new_home, backend, site):
    client = new_home(backend).client("work")
    worker = site.serve("onfetch = () => {}", mime="text/javascript")
    keeps = "<script>onmessage = (event) => localStorage.k = event.data; parent.postMessage(localStorage.k ?? '', '*')</script>"
    inner = site.page(keeps)
    frames = "".join(
        f"<iframe src={inner.replace('127.0.0.1', host)}></iframe>"
        for host in ("auth.corp.localhost", "other.localhost")
    )
    page = site.page(
        f"<script>{DATABASE} heard = []; onmessage = (event) => heard.push(event.data)</script>{frames}"
    )
    tab = Tab(client, page.replace("127.0.0.1", "app.corp.localhost"))
    wait_for(lambda: tab.js("heard") == ["", ""])
    tab.js(f"""sessionStorage.s = 'tab'; localStorage.l = 'local'; await inStore('readwrite', (store) => store.put('db', 1));
        await navigator.serviceWorker.register('/{worker.rpartition("/")[2]}'); await navigator.serviceWorker.ready;
        for (const at of [0, 1]) frames[at].postMessage('framed', '*'); await new Promise((done) => setTimeout(done, 300))""")
    asked = site.count("/robots.txt")
    client.request("pifox/stop")
    assert "reopened" in tab.snapshot()
    assert tab.js("""[sessionStorage.s, localStorage.l, await inStore('readonly', (store) => store.get(1)),
        (await navigator.serviceWorker.getRegistrations()).length]""") == ["tab", "local", "db", 1]
    wait_for(lambda: len(tab.js("heard")) == 2)
    assert tab.js("heard") == ["framed", "framed"]
    assert site.count("/robots.txt") == asked or backend != "chromium"


@pytest.mark.slow
def test_a_change_that_a_result_has_shown_outlives_a_kill(new_home, backend, shop, site):
    home = new_home(backend)
    Tab(home.client(), shop("/in?user=ann"))
    home.client().request("pifox/stop")  # Now the browser's own files have that login.
    Tab(home.client(), shop("/in?user=bob"))
    kill_all(home)
    assert who(home.client(), shop("/who")) == signed("bob")

    out = site.serve("", headers={"Set-Cookie": "sid=; Max-Age=0", "set-cookie": "kept=; Max-Age=0"})
    Tab(home.client(), shop("/who")).js(f"await fetch('/{out.rpartition('/')[2]}'); localStorage.clear()")
    kill_all(home)
    assert who(home.client(), shop("/who")) == ("", None)


@pytest.mark.only("chromium")
@pytest.mark.slow
def test_a_redirect_to_a_site_that_found_no_room_keeps_its_login(new_home, shop, site, tmp_path):
    home = new_home()
    lines = (f"s{n // 5}.localhost\tFALSE\t/\tFALSE\t4102444800\tc{n % 5}\tin\n" for n in range(4000))
    (tmp_path / "jar").write_text("".join(lines))
    client = home.client(cwd=tmp_path)
    client.call("camofox_import_cookies", cookiesPath="jar")
    client.request("pifox/stop")

    def greet(request):
        known = "c0=in" in request.headers.get("Cookie", "")
        request.reply("Known" if known else "Stranger", headers={} if known else {"Set-Cookie": "c0=out"})

    for n in 550, 799:
        assert (
            "Known"
            in Tab(client, site.redirect(site.route(greet).replace("127.0.0.1", f"s{n}.localhost"))).text
        )
    kept = folders.read(folders.folder(home.path, "pi")).cookies
    assert [one["value"] for one in kept] == ["in"] * 4000


@pytest.mark.only("camoufox")
def test_a_login_follows_a_change_of_engine_and_back(new_home, backend, shop):
    home = new_home(backend)

    def change_to(engine, browser):
        daemon = home.daemon()
        home.client().request("pifox/exit")
        wait_for(lambda: not alive(daemon))
        home.env |= {"PIFOX_ENGINE": engine, "PIFOX_BROWSER": str(browser)}
        return home.client()

    Tab(home.client(), shop("/in?user=ann"))
    client = change_to("chromium", OFFLINE_CHROMIUM)
    assert who(client, shop("/who")) == signed("ann")
    Tab(client, shop("/in?user=bob"))
    assert who(change_to("camoufox", CAMOUFOX), shop("/who")) == signed("bob")


def test_a_home_of_the_first_release_opens_whole(new_home, backend, shop, site):
    """Its files were written for a site on another port, which is all that is changed in them."""
    home = new_home(backend)
    shutil.copytree(FORMAT_1, home.path, dirs_exist_ok=True)
    folder = folders.folder(home.path, "pi")
    [stored], [tabs] = folder.glob("storage/*"), home.path.glob("sessions/*")
    old, new = json.loads(stored.read_text())["origin"], shop("")
    folders.storage_file(folder, new).write_text(stored.read_text().replace(old, new))
    stored.unlink()
    tabs.write_text(tabs.read_text().replace(old, new))
    # That release gave the lasting cookie a short life.
    cookies = json.loads((folder / "cookies.json").read_text())
    for one in cookies["cookies"]:
        one["expires"] += 2e9 * (one["expires"] > 0)
    (folder / "cookies.json").write_text(json.dumps(cookies))

    client = home.client("cli")
    assert "kept=ann sid=ann" in client.call("camofox_snapshot", screenshot=False).text
    assert client.call("camofox_evaluate", expression="seen").data["result"] == "ann"
    assert on_disk(home, "pi") == {"sid": "ann", "kept": "ann", "token": "ann"}


@pytest.mark.slow
def test_profiles_share_no_clipboard(shared_home, site):
    page = site.page("<textarea aria-label=Note></textarea>")
    with shared_home.client(profile="throwaway") as one, shared_home.client(profile="throwaway") as other:
        first, second = Tab(one, page), Tab(other, page)
        keys = [{"action": "press", "text": f"Control+{key}"} for key in "acvv"]
        first.act({"action": "type", "on": "Note", "text": "hush"}, *keys)
        second.act({"action": "click", "on": "Note"}, keys[-1])
        assert [tab.js("document.querySelector('textarea').value") for tab in (first, second)] == [
            "hushhush",
            "",
        ]


@pytest.mark.only("chromium")
@pytest.mark.slow
def test_a_profile_has_a_browser_of_its_own_while_it_is_used(new_home, site):
    home = new_home(keep_alive=1)

    def browsers():
        found = {}
        for one in home.tree()[0].children():
            with suppress(psutil.Error):
                found |= {name: one for name in "abc" if f"profiles/{name}-" in " ".join(one.cmdline())}
        return found

    left, crashed, kept = (
        Tab(home.client(profile=name), site.page("<script>n = 1</script>Here")) for name in "abc"
    )
    assert kept.js("++n") == 2
    left.client.close()
    wait_for(lambda: browsers().keys() == {"b", "c"})
    (doomed := browsers()["b"]).kill()
    wait_for(lambda: not alive(doomed))
    assert "reopened" in crashed.snapshot()
    assert kept.js("++n") == 3


@pytest.mark.only("chromium")
@pytest.mark.parametrize("name", ["doomed", "throwaway"])
def test_session_storage_ends_with_its_profile(shared_home, site, name):
    with shared_home.client(name, profile=name) as client:
        tab = Tab(client, site.page("Here"))
        tab.js("sessionStorage.token = 'hush'")
        client.request("pifox/release")
    shared_home.ctl("profiles", "delete", name)
    assert not any("hush" in path.read_text() for path in shared_home.path.glob("sessions/*"))
    with shared_home.client(name) as tab.client:
        assert tab.js("sessionStorage.length") == 0


@pytest.mark.only("chromium")
@pytest.mark.slow
def test_a_browser_that_stalls_while_storage_is_put_back_is_waited_for(new_home, shop):
    home = new_home()
    journal = Journal(folders.folder(home.path, "pi"), "pi", "chromium", pytest.fail)
    journal.note_items(shop(""), {"ballast": "x" * 2_000_000, "token": "ann"})
    client = home.client()
    client.request("pifox/start")
    (browser := home.browser()).suspend()
    threading.Timer(6, browser.resume).start()
    assert who(client, shop("/who"))[1] == "ann"
