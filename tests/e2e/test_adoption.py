"""Which server gets adopted, and that it is left as it was found."""

import json
import os

import pytest

from pifoxd.browser.errors import BrowserRefused
from pifoxd.common import config
from pifoxd.common.errors import ToolError
from pifoxd.supervisor import adopt
from tests.rig import Site, Tab, alive, free_port, wait_for
from tests.stock_server import StockServer

KEYS = {"access_key": "door", "api_key": "jar"}


@pytest.fixture(scope="module")
def guarded():
    """With both keys, and in production mode, which hides the text of errors."""
    with StockServer(CAMOFOX_ACCESS_KEY="door", CAMOFOX_API_KEY="jar", NODE_ENV="production") as server:
        yield server


@pytest.fixture
def impostor():
    site = Site()
    yield site
    site.close()


async def find(tmp_path, nursery, usual_port=None, **settings):
    env = {config.variable(key): str(value) for key, value in {"home": tmp_path, **settings}.items()}
    return await adopt.find(config.load(env).settings, usual_port or settings.get("port"), nursery)


@pytest.mark.slow
def test_it_is_used_but_never_stopped_and_others_keep_their_tabs(guarded, new_home, site, tmp_path):
    theirs = guarded.http.post("/tabs", json={"userId": "pi", "sessionKey": "theirs"}).json()["tabId"]
    home = new_home(port=guarded.port, cache=tmp_path / "unused", **KEYS)
    home.env["HTTP_PROXY"] = home.env["http_proxy"] = f"http://127.0.0.1:{free_port()}"
    client = home.client()
    Tab(client, site.page("Hello", headers={"Set-Cookie": "login=yes; Max-Age=999"}))
    server = client.status()["server"]
    assert (server["adopted"], server["pid"]) == (True, guarded.process.pid)
    assert len(client.call("camofox_list_tabs").data["tabs"]) == 1
    client.call("pifox_shutdown")
    assert alive(guarded.process)
    assert [tab["tabId"] for tab in guarded.tabs()] == [theirs]
    assert not (tmp_path / "unused").exists()
    wait_for(lambda: any("login" in file.read_text() for file in guarded.path.rglob("storage-state.json")))


@pytest.mark.slow
def test_a_url_with_hidden_errors(guarded, new_home, site, fails):
    client = new_home(url=f"{guarded.url}/", user_id="a/b ?#", **KEYS).client()
    tab = Tab(client, site.page("<button onclick=\"this.textContent = 'Done'\">Go</button>"))
    assert "Done" in tab.click("Go")
    with fails("navigation_failed"):
        tab.call("navigate", url=f"http://127.0.0.1:{free_port()}/")
    assert client.status()["server"]["url"] == guarded.url


async def test_cookies_go_in_batches_under_the_api_key(guarded, tmp_path, nursery):
    cookies = [
        {"name": f"c{n}", "value": "v" * 200, "domain": f"d{n % 20}.test", "path": "/"} for n in range(1200)
    ]
    async with await find(tmp_path, nursery, url=guarded.url, **KEYS) as server:
        await server.browser.add_cookies("a/b", cookies)
        with pytest.raises(BrowserRefused):
            await server.browser.add_cookies("a/b", [cookies[0] | {"expires": -5}])
    rows = [json.loads(line) for line in guarded.log().splitlines() if "cookies imported" in line]
    assert sum(row["count"] for row in rows if row["userId"] == "a/b") == 1200
    async with await find(tmp_path, nursery, url=guarded.url, access_key="door") as server:
        with pytest.raises(ToolError, match="PIFOX_API_KEY"):
            await server.browser.add_cookies("pi", cookies[:1])


async def test_a_wrong_key_is_named_if_the_server_was_meant(guarded, tmp_path, nursery):
    for settings in ({"port": guarded.port}, {"url": guarded.url, "access_key": "wrong"}):
        with pytest.raises(ToolError, match="PIFOX_ACCESS_KEY"):
            await find(tmp_path, nursery, **settings)
    assert await find(tmp_path, nursery, usual_port=guarded.port) is None


async def test_another_users_listener_is_sent_nothing(impostor, tmp_path, nursery, monkeypatch):
    impostor.serve('{"engine": "camoufox"}', "/health")
    someone_else = os.getuid() + 1
    monkeypatch.setattr(os, "getuid", lambda: someone_else)
    assert await find(tmp_path, nursery, port=impostor.port, **KEYS) is None
    assert not impostor.hits


async def test_something_else_on_the_port_is_passed_over(impostor, tmp_path, nursery):
    impostor.serve('{"ok": true}', "/health")
    assert await find(tmp_path, nursery, port=impostor.port) is None
    assert adopt.free_port(impostor.port) != impostor.port
    with pytest.raises(ToolError, match=r"is not camofox.*PIFOX_URL"):
        await find(tmp_path, nursery, url=impostor.url)


async def test_a_dead_url_is_named_without_its_password(tmp_path, nursery):
    with pytest.raises(ToolError, match=r"No camofox answers at http://127\.0\.0\.1:\d+ "):
        await find(tmp_path, nursery, url=f"http://me:hunter2@127.0.0.1:{free_port()}")


async def test_a_recovering_server_is_waited_for(impostor, tmp_path, nursery):
    def health(request):
        recovering = impostor.hits["GET /health"] < 4
        request.reply(
            json.dumps({"engine": "camoufox", "recovering": recovering}), 503 if recovering else 200
        )

    def tabs(request):
        early = impostor.hits["GET /health"] < 4
        request.reply('{"tabs": [], "tabId": "a/../b"}', 500 if early else 200)

    impostor.route(health, "/health")
    impostor.route(tabs, "/tabs")
    impostor.serve("{}", "/")
    async with await find(tmp_path, nursery, port=impostor.port) as server:
        page = await server.browser.open("pi")
        await page.poll()
    assert impostor.hits["GET /tabs/a%2F..%2Fb/downloads"] == 1


def test_another_homes_server_is_not_adopted(new_home):
    first = new_home(**KEYS)
    first.client().request("pifox/start")
    port = int(first.env["PIFOX_PORT"])
    assert adopt.taken(port)
    assert adopt.own_listener(port) is None


@pytest.mark.slow
def test_a_server_that_cannot_open_tabs_and_then_dies(new_home, fails):
    with StockServer(STOCK_BROWSER="/no/such/browser") as broken:
        home = new_home(url=broken.url)
        with fails("unavailable", "/no/such/browser"):
            Tab(home.client(), "about:blank")
        assert "/no/such/browser" in home.status()["server"]["error"]
        doctor = home.ctl("doctor")
        assert doctor.returncode == 1
        assert "/no/such/browser" in doctor.stdout
    with fails("unavailable", "PIFOX_URL"):
        Tab(home.client(), "about:blank")
    assert not home.status()["server"]["lastExit"]["expected"]
