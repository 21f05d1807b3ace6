"""web_search with its default provider, through the real browser, against a loopback model of DuckDuckGo."""

from urllib.parse import quote

import pytest

NEXT = """<div class=nav-link><form method=post><input type=submit value=Next>
<input type=hidden name=s value=3><input type=hidden name=vqd value=4-1></form></div>"""
PAGES = {
    "nothing": ("<div class=no-results>No results.</div>", 200),
    "blocked": ("<form id=challenge-form>Unfortunately, bots use DuckDuckGo too.</form>", 202),
    "redesigned": ("<div class=new>One</div>", 200),
    "down": ("Sorry", 503),
}


def result(n, kind=""):
    link = f"//duckduckgo.com/l/?uddg={quote(f'https://a.test/{n}?x=1&y=2', safe='')}&rut=0"
    return (
        f"<div class='result web-result {kind}'><h2><a class=result__a href='{link}'>Hit {n}</a></h2>"
        f"<a class=result__snippet>About <b>{n}</b></a></div>"
    )


@pytest.mark.also("stock")
@pytest.mark.slow
def test_duckduckgo(new_home, backend, site, fails, tmp_path):
    forms = []

    def duckduckgo(request):
        forms.append(request.form)
        if request.form["q"] in PAGES:
            request.reply(*PAGES[request.form["q"]])
        elif request.form.get("vqd"):
            request.reply(f"<div id=links>{result(3)}{result(4)}</div>")
        else:
            request.reply(
                f"<div id=links>{result(0, 'result--ad')}{result(1)}{result(2)}{result(3)}{NEXT}</div>"
            )

    home = new_home(backend, duckduckgo_url=site.route(duckduckgo))
    home.env["HOME"] = str(tmp_path)  # So that no pi-web file chooses a real provider.
    client = home.client()
    first = client.call("web_search", query="!g rust & c++", count=1, recency="year")
    assert "## [Hit 1](https://a.test/1?x=1&y=2)\n> About 1" in first.text
    assert forms == [{"q": '"!g" rust & c++', "df": "y"}]
    second = client.call("web_search", query="rust", count=2, page=2)
    assert [hit["title"] for hit in second.data["results"]] == ["Hit 3", "Hit 4"]
    assert client.call("web_search", query="nothing").text == "No results from DuckDuckGo."
    for query, words in [("blocked", "as a bot's"), ("redesigned", "does not recognise"), ("down", "outage")]:
        with fails("search_failed", words):
            client.call("web_search", query=query)
    assert forms.count({"q": "blocked"}) == 1
    assert "## [Hit 4]" in home.ctl("search", "two", "words").stdout
    assert "words" not in (home.path / "pifoxd.log").read_text()
