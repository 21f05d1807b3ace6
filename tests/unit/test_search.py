"""The providers that need no browser, against loopback servers modelled on their docs and source."""

import base64
import json
import os
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
import trio

from pifoxd.common import config
from pifoxd.common.errors import ToolError
from pifoxd.fetch import search
from pifoxd.fetch.pool import Pool
from pifoxd.fetch.search import choice
from pifoxd.fetch.search.base import Search
from tests.rig import Site, free_port, wait_for

SEARX_SETTINGS = Path("/usr/share/doc/searx/examples/settings.yml")
TOKEN = "s3cret-Token_value.1"
KAGI_PAGE = """<main><div class=search-result><a class=__sri_title_link href="https://a.test/">One [1]</a>
<div class=__sri-desc><span class=__sri-time>Today</span>First <b>hit</b><a class=summarize-link>Summarize</a></div></div>
<div class=sr-group><div class=__srgi><h3 class=__srgi-title><a href="https://a.test/two">Two</a></h3></div></div></main>"""


@pytest.fixture(scope="module")
def server():
    server = Site()
    yield server
    server.close()


@pytest.fixture
def pi_web(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".pi/pi-search").mkdir(parents=True)
    return tmp_path / ".pi/pi-search/config.json"


@pytest.fixture
def chosen(pi_web, tmp_path):
    return lambda **env: choice.resolve(config.load({"PIFOX_HOME": str(tmp_path), **env}).settings)


@pytest.fixture
def ask(chosen, server, nursery):
    pool = Pool(nursery.start_soon)

    async def lends_nothing():
        return None

    async def ask(provider, query="words", count=10, page=1, recency=None, **env):
        usual = {
            "PI_SEARCH_SEARXNG_URL": server.url,
            "PIFOX_KAGI_URL": server.url,
            "PIFOX_OPENAI_URL": server.url,
        }
        settings = chosen(
            **{"PI_SEARCH_PROVIDER": provider, "KAGI_TOKEN": TOKEN, "OPENAI_API_KEY": TOKEN} | usual | env
        )
        return await search.run(
            Search(query, count, page, recency, settings, pool, None, None, lends_nothing)
        )

    return ask


def answer(server, path, *pages, **options):
    """Serves the pages in turn, and then the last again. Gives the list that the requests go into."""
    requests = []

    def handler(request):
        requests.append(
            {"path": request.path, "form": request.form, "headers": request.headers, "body": request.body}
        )
        page = pages[min(len(requests), len(pages)) - 1]
        request.reply(page if isinstance(page, str) else json.dumps(page), **options)

    server.route(handler, path)
    return requests


def results(*urls):
    return {
        "number_of_results": 0,
        "results": [{"url": url, "title": "T", "content": "a\nb"} for url in urls],
    }


async def test_searxng_results_are_deduplicated_and_safe(ask, server):
    urls = [
        "https://a.test/x",
        "http://www.a.test/x/?utm_source=y#z",
        "javascript:go()",
        "https://a.test/x?p=(2)",
    ]
    requests = answer(server, "/search", results(*urls))
    found = await ask(
        "searxng", "a&b !!g", recency="week", PI_SEARCH_SEARXNG_URL=f"{server.url}/search?q=old"
    )
    assert found.markdown() == "## [T](https://a.test/x)\n> a b\n\n## [T](https://a.test/x?p=%282%29)\n> a b"
    assert requests[0]["form"] == {"q": 'a&b "!!g"', "format": "json", "time_range": "week", "pageno": "1"}


async def test_pages_neither_skip_nor_repeat_whatever_the_providers_page_size(ask, server):
    urls = [f"https://a.test/{n}" for n in range(7)]
    got = []
    for page in (1, 2, 3):
        answer(server, "/search", results(*urls[:4]), results(*urls[3:]), results())
        got += [hit.url for hit in (await ask("searxng", count=3, page=page)).results]
    assert got == urls


async def test_kagi_by_session_link(ask, server):
    requests = answer(server, "/html/search", KAGI_PAGE)
    found = await ask(
        "kagi", "css !important", recency="month", KAGI_TOKEN=f"https://kagi.com/search?token={TOKEN}&q=%s"
    )
    assert (
        found.markdown() == "## [One \\[1\\]](https://a.test/)\n> First hit\n\n## [Two](https://a.test/two)"
    )
    assert requests[0]["headers"]["Cookie"] == f"kagi_session={TOKEN}"
    assert [one["form"] for one in requests] == [
        {"q": 'css "!important"', "dr": "3", **more} for more in ({}, {"batch": "2"})
    ]


async def test_kagi_by_its_api(ask, server):
    hit = {"url": "https://a.test/", "title": "Vec&lt;T&gt;", "snippet": "A <b>growable</b> array"}
    requests = answer(server, "/api/v1/search", {"data": {"search": [hit]}}, {"data": {}})
    found = await ask("", recency="week", KAGI_API_KEY=TOKEN, KAGI_TOKEN="", PI_SEARCH_SEARXNG_URL="")
    assert found.markdown() == "## [Vec<T>](https://a.test/)\n> A growable array"
    assert requests[0]["headers"]["Authorization"] == f"Bearer {TOKEN}"
    bodies = [json.loads(one["body"]) for one in requests]
    assert [(body["page"], list(body["filters"])) for body in bodies] == [(1, ["after"]), (2, ["after"])]


async def test_searxng_is_told_a_language_and_its_limiter_is_explained(ask, server):
    requests = answer(server, "/search", "Too Many Requests", status=429)
    with pytest.raises(ToolError, match="pass_ip"):
        await ask("searxng")
    assert requests[0]["headers"]["Accept-Language"]


async def test_openai_with_the_login_that_pi_holds(ask, server, tmp_path):
    claims = {"https://api.openai.com/auth": {"chatgpt_account_id": "account-1"}}
    token = f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.x"
    env = {"OPENAI_API_KEY": "", "PIFOX_PI": str(tmp_path / "pi"), "PIFOX_CHATGPT_URL": f"{server.url}/codex"}
    with pytest.raises(ToolError, match="no key or login"):
        await ask("openai", **env)
    (tmp_path / "pi").write_text(f"#!/bin/sh\necho {token}")
    (tmp_path / "pi").chmod(0o700)
    cited = {"type": "url_citation", "url": "https://a.test/", "title": "Tasks"}
    events = [
        {
            "type": "response.output_item.done",
            "item": {"type": "message", "content": [{"annotations": [cited]}]},
        },
        {"type": "response.completed", "response": {"status": "completed", "output": []}},
    ]
    requests = answer(server, "/codex/responses", "".join(f"data: {json.dumps(one)}\n\n" for one in events))
    assert (await ask("openai", **env)).markdown() == "## [Tasks](https://a.test/)"
    assert requests[0]["headers"]["chatgpt-account-id"] == "account-1"
    assert json.loads(requests[0]["body"])["stream"] is True


async def test_openai_gives_only_what_it_cited(ask, server):
    text = "- Made up. [x](https://no.test/)\n- It explains tasks. ([a.test](https://a.test/))"
    cited = {"type": "url_citation", "url": "https://a.test/?utm_source=openai", "title": "Tasks"}
    content = {
        "type": "output_text",
        "text": text,
        "annotations": [{**cited, "start_index": text.index("([a")}],
    }
    output = [{"type": "web_search_call", "status": "completed"}, {"type": "message", "content": [content]}]
    requests = answer(server, "/responses", {"status": "completed", "error": None, "output": output})
    assert (await ask("openai")).markdown() == "## [Tasks](https://a.test/)\n> It explains tasks."
    assert requests[0]["headers"]["Authorization"] == f"Bearer {TOKEN}"
    assert json.loads(requests[0]["body"])["tools"] == [{"type": "web_search"}]


PATHS = {"searxng": "/search", "kagi": "/html/search", "openai": "/responses"}


@pytest.mark.parametrize(
    ("provider", "status", "body", "words"),
    [
        (
            "searxng",
            200,
            {"results": [], "unresponsive_engines": [["bing", "timeout"]]},
            "outage.*bing: timeout",
        ),
        ("searxng", 403, "Forbidden", "JSON format disabled"),
        ("searxng", 403, "<h1>Verify you are human</h1>", "bot challenge"),
        ("searxng", 429, "Too Many Requests", "limiting the rate"),
        ("searxng", 502, "", "outage"),
        ("searxng", 302, "", "redirected"),
        ("searxng", 200, "<html>", "does not recognise"),
        ("searxng", 200, {"results": [{"link": "https://a.test/"}]}, "format may have changed"),
        ("kagi", 302, "", "rejected the token"),
        ("kagi", 401, "", "rejected the token"),
        ("kagi", 200, "<main><div class=renamed>One</div></main>", "does not recognise"),
        ("openai", 401, {"error": {"message": f"Incorrect API key {TOKEN}"}}, "rejected the key"),
        ("openai", 400, {"error": {"message": f"No such model for {TOKEN}"}}, "No such model"),
        ("openai", 429, {"error": {"code": "insufficient_quota"}}, "quota"),
        ("openai", 200, {"status": "incomplete", "output": [{"type": "reasoning"}]}, "did not finish"),
        ("openai", 200, {}, "does not recognise"),
    ],
)
async def test_each_failure_has_its_own_message(ask, server, provider, status, body, words):
    answer(server, PATHS[provider], body, status=status, headers={"Location": "/signin"})
    with pytest.raises(ToolError, match=words) as caught:
        await ask(provider)
    assert TOKEN not in caught.value.message
    assert server.count("/signin") == 0


async def test_only_a_failure_leads_to_the_next_provider(ask, server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    kagi = answer(server, "/html/search", KAGI_PAGE.replace("/two", f"/two?token={TOKEN}"))
    answer(server, "/search", results())
    assert (await ask("searxng,kagi")).markdown() == "No results from SearXNG."
    assert not kagi
    found = await ask("searxng,kagi", PI_SEARCH_SEARXNG_URL=f"http://me:pw@127.0.0.1:{free_port()}")
    assert found.provider == "kagi"
    assert "SearXNG cannot be reached at 127.0.0.1" in found.markdown()
    assert TOKEN not in found.markdown()


def test_who_is_chosen(chosen, pi_web):
    assert chosen(OPENAI_API_KEY=TOKEN).search_provider == ("duckduckgo",)
    assert chosen(KAGI_TOKEN=TOKEN).search_provider == ("kagi",)
    saved = {
        "provider": "SearXNG",
        "kagi": {"token": TOKEN},
        "searxng": {"baseUrl": "http://s.test"},
        "other": 1,
    }
    pi_web.write_text(json.dumps(saved), "utf-8-sig")
    assert (chosen().search_provider, chosen().searxng_url, chosen().kagi_token) == (
        ("searxng",),
        "http://s.test",
        TOKEN,
    )
    assert chosen(PI_SEARCH_PROVIDER="kagi, ddg").search_provider == ("kagi", "duckduckgo")
    with pytest.raises(ToolError, match="Did you mean 'kagi'"):
        chosen(PI_SEARCH_PROVIDER="kagy")
    pi_web.write_text('{"provider": "searxng",')
    with pytest.raises(ToolError, match=r"Mend .*config\.json"):
        chosen()


@pytest.fixture
def searx(server, tmp_path):
    """Debian's searx, whose one engine is a route of `server`."""
    port = free_port()
    engine = {"name": "local", "shortcut": "l", "engine": "json_engine", "enable_http": True, "paging": True}
    engine |= {"search_url": server.url + "/engine?q={query}&page={pageno}", "categories": "general"}
    engine |= {
        "url_query": "url",
        "title_query": "title",
        "content_query": "content",
        "results_query": "results",
    }
    example = SEARX_SETTINGS.read_text().replace("8888", str(port)).replace("ultrasecretkey", "for a test")
    # The later key wins, so none of the example's engines is loaded.
    (tmp_path / "settings.yml").write_text(f"{example}\nengines: {json.dumps([engine])}\n")
    env = {"SEARX_SETTINGS_PATH": str(tmp_path / "settings.yml"), "PATH": os.defpath}

    def listens():
        assert process.poll() is None
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(["searx-run"], env=env) as process:
        try:
            wait_for(listens, 60)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.mark.skipif(not SEARX_SETTINGS.exists(), reason="needs Debian's searx")
async def test_the_real_searx(ask, server, searx):
    answer(server, "/engine", results("https://a.test/1", "https://a.test/2"))
    found = await ask("searxng", PI_SEARCH_SEARXNG_URL=searx)
    assert [hit.url for hit in found.results] == ["https://a.test/1", "https://a.test/2"]
    answer(server, "/engine", "down", status=500)
    with pytest.raises(ToolError, match="outage of its engines"):
        await ask("searxng", PI_SEARCH_SEARXNG_URL=searx)


async def test_a_provider_that_hangs_times_out(ask, server, monkeypatch):
    name, pages, _ = search.PROVIDERS["searxng"]
    monkeypatch.setitem(search.PROVIDERS, "searxng", (name, pages, 0.2))
    server.serve("", "/search", delay=30)
    with trio.fail_after(10), pytest.raises(ToolError, match="did not answer"):
        await ask("searxng")
