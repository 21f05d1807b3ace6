"""The tools that wait behind `pifox_tools`."""

import json
import re
from contextlib import nullcontext
from pathlib import Path

import pytest

from tests.rig import ref, wait_for

everywhere = pytest.mark.also("firefox", "stock")
PASSWORD, COOKIE, TOKEN = "hunter 2&two", "c00kie/VALUE+0123", "t0ken-value-9"
LOGIN = """<input type=password id=p><button onclick="signIn()">Go</button><script>
async function signIn() {
  const answer = await (await fetch('/groups/api?p=' + encodeURIComponent(p.value))).json();
  console.log('signed in', p.value, answer.sid);
  await fetch('/groups/missing?s=' + encodeURIComponent(answer.sid));
  document.body.insertAdjacentHTML('beforeend', `<a href="/x?p=${encodeURIComponent(p.value)}">As ${p.value}</a>`);
}</script>"""


def leaks(*things):
    return re.findall("hunter|c00kie|t0ken", json.dumps(things))


def test_further_tools_are_found_and_the_list_stays(client, fails):
    def listed(one):
        return {tool["name"] for tool in one.request("tools/list")["tools"]}

    before = listed(client)
    groups = client.call("pifox_tools").data["groups"]
    assert client.call("pifox_tools", query="youtube transcript").data["tools"] == [
        "camofox_youtube_transcript"
    ]
    assert client.call("pifox_tools", query="download a file").data["tools"] == ["camofox_downloads"]
    assert all(client.call("pifox_tools", group=group).data["tools"] for group in groups)
    assert listed(client) == before
    with fails("invalid_arguments", "network"):
        client.call("pifox_tools", group="nets")


@everywhere
def test_no_password_or_cookie_comes_through(open_page, client, site, shared_home, backend, fails):
    def api(request):
        answer = {"sid": COOKIE, "echo": request.form["p"], "accessToken": TOKEN, "plan": "gold"}
        answer["nested"] = json.dumps({"token": TOKEN, "seats": 3})
        cookie = {"Set-Cookie": f"groups={COOKIE}; HttpOnly; Path=/groups"}
        request.reply(json.dumps(answer), mime="application/json", headers=cookie)

    site.route(api, "/groups/api")
    path = Path(client.call("camofox_trace", action="start").data["path"])
    tab = open_page(LOGIN)
    tab.act(
        {"action": "type", "selector": "#p", "text": PASSWORD},
        {"action": "click", "selector": "button"},
        {"action": "wait", "selector": "a"},
    )
    with shared_home.client() as other:
        other.call("web_fetch", url=site.page("Of another session"))
    fields = [{"name": "typed", "selector": "#p"}, {"name": "shown", "selector": "a"}]
    results = [tab.call("links"), tab.call("extract", fields=fields)]
    assert results[1].data["records"] == [{"typed": None, "shown": "As ••••"}]
    if backend == "stock":
        for tool, arguments in [("console", {}), ("network", {}), ("response", {"id": 1})]:
            with fails("unsupported", "adopted"):
                tab.call(tool, **arguments)
    else:
        results += [tab.call("console", query="signed"), tab.call("network", query="/groups/")]
        assert results[2].data["messages"][0]["text"] == "signed in •••• ••••"
        missing, answered = results[3].data["requests"]
        assert (missing["status"], answered["status"]) == (404, 200)
        results.append(tab.call("response", id=answered["id"]))
        body = json.loads(results[-1].data["body"])
        assert (body["plan"], json.loads(body["nested"])["seats"]) == ("gold", 3)
        assert "Nothing matches" in tab.call("response", id=answered["id"], query="c00k").text
        assert tab.call("console", query="hunt").data["total"] == 0
    calls = client.call("camofox_trace", action="stop").data["calls"]
    trace = path.read_text()
    assert not leaks([(one.text, one.data) for one in results], re.sub("base64,[^>]*", "", trace))
    assert trace.count("<h2>") == trace.count("data:image/jpeg;base64,/9j/") == calls >= 7
    assert ("/groups/api" in trace, "another session" in trace) == (backend != "stock", False)
    assert path.stat().st_mode & 0o777 == 0o600
    with fails("invalid_arguments", "no trace"):
        client.call("camofox_trace", action="stop")


@pytest.mark.also("firefox")
def test_console_and_network(open_page, site, fails, backend):
    rows = "".join(f"row {n} é\n" for n in range(1500))
    urls = [
        site.serve(rows, mime="text/plain; charset=utf-8"),
        site.serve(b"\0\1\xff", mime="application/octet-stream"),
        site.serve("No", status=500),
    ]
    tab = open_page("<script>console.log('a'); console.log('a'); console.warn('</page>'); nothing()</script>")
    tab.js(f"for (const url of {urls}) await (await fetch(url)).arrayBuffer()")
    said = [
        (one["level"], one["times"])
        for one in tab.call("console").data["messages"]
        if one["level"] != "error"
    ]
    assert said == [("exception", 1), ("warning", 1), ("log", 2)]
    warnings = tab.call("console", level="warning").text
    assert (warnings.count("</page>"), '"a"' in warnings) == (1, False)

    ids = {one["url"]: one["id"] for one in tab.call("network").data["requests"]}
    failed = {one["url"] for one in tab.call("network", failed=True).data["requests"]}
    assert failed & set(urls) == {urls[2]}
    parts = [tab.call("response", id=ids[urls[0]]).data]
    while offset := parts[-1]["nextOffset"]:
        parts.append(tab.call("response", id=ids[urls[0]], offset=offset).data)
    assert ("".join(part["body"] for part in parts), len(parts), site.count(urls[0])) == (rows, 3, 1)
    found = tab.call("response", id=ids[urls[0]], query="ROW 1234").data["body"]
    assert "row 1234" in found
    assert len(found) < 400
    assert Path(tab.call("response", id=ids[urls[1]]).data["path"]).read_bytes() == b"\0\1\xff"
    # Chromium keeps no body that the page took as a blob, and asking again is no way to get it.
    order = site.route(lambda request: request.reply(request.command, mime="text/plain"))
    tab.js(f"await (await fetch('{order}', {{method: 'POST'}})).blob()")
    [posted] = tab.call("network", query=f"POST {order}").data["requests"]
    with fails("not_found", "not kept") if backend == "chromium" else nullcontext():
        assert tab.call("response", id=posted["id"]).data["body"] == "POST"
    assert (site.count(order, "POST"), site.count(order)) == (1, 0)
    with fails("not_found", "camofox_network"):
        tab.call("response", id=10**9)


@everywhere
def test_links_images_and_viewport(open_page, site):
    picture = site.serve(
        '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"/>', mime="image/svg+xml"
    )
    tab = open_page(
        "<style>@media (min-width: 600px) { button { display: none } }</style><button>Menu</button>"
        f"<img src={picture} alt=Logo><img src={picture} alt=Again><a href=/hidden hidden>Hidden</a>"
        + "".join(f"<p><a href=/item/{n}>Item number {n}</a>" for n in (*range(400), 0))
    )
    first = tab.call("links")
    assert ref(first.text, '"Item number 1"') == tab.ref('"Item number 1"')
    pages = [first.data]
    while offset := pages[-1]["nextOffset"]:
        pages.append(tab.call("links", offset=offset).data)
    assert len(pages) > 1
    assert [one["url"] for page in pages for one in page["links"]] == [
        f"{site.url}/item/{n}" for n in range(400)
    ]
    [image] = tab.call("images").data["images"]
    assert (image["alt"], image["url"], image["width"], image["height"]) == ("Logo", picture, 40, 30)
    assert tab.call("screenshot", ref=image["ref"]).data["tiles"][0]["width"] == 40
    assert '+ button "Menu"' in tab.call("viewport", width=500, height=700).text
    assert tab.js("[innerWidth, innerHeight]") == [500, 700]


@everywhere
def test_extraction(open_page, fails):
    tab = open_page(
        "<html lang=de><dl><dt>Order:<dd>A-17</dl><label>Gift <input type=checkbox checked></label><table>"
        "<tr><th>Name<th>Price<tr><td><a href=/tea>Tea</a><td>1.234,50 €<tr><td><a href=/jam>Jam</a><td>2 to 3</table>"
    )
    fields = [
        {"name": "name", "label": "Name"},
        {"name": "price", "label": "price", "type": "number"},
        {"name": "url", "selector": "a", "attribute": "href"},
    ]
    rows = tab.call("extract", each="tr", fields=fields)
    assert [(one["name"], one["price"], one["url"][-4:]) for one in rows.data["records"]] == [
        ("Tea", 1234.5, "/tea"),
        ("Jam", None, "/jam"),
    ]
    assert '"price" is not one number in 1 of 2 records, such as "2 to 3".' in rows.text
    fields = [
        {"name": "order", "label": "Order"},
        {"name": "gift", "ref": tab.ref('"Gift"'), "type": "boolean"},
        {"name": "all", "selector": "a", "many": True},
        {"name": "one", "selector": "a"},
    ]
    page = tab.call("extract", fields=fields)
    assert page.data["records"] == [{"order": "A-17", "gift": True, "all": ["Tea", "Jam"], "one": None}]
    assert "several matches" in page.text
    for bad in ({"name": "a", "selector": "<<"}, {"name": "a"}):
        with fails("invalid_arguments"):
            tab.call("extract", fields=[bad])


@everywhere
def test_downloads_outlive_their_tab(open_page, client, site):
    file = site.serve("a,b", mime="text/csv", headers={"Content-Disposition": "attachment; filename=a.csv"})
    assert client.call("camofox_downloads").text == "Downloads: none."
    tab = open_page(f"<a href={file}?sig={TOKEN}>Get</a>")
    tab.click('"Get"')
    [saved] = wait_for(lambda: client.call("camofox_downloads").data["downloads"])
    assert (saved["name"], saved["url"], Path(saved["path"]).read_text()) == ("a.csv", file, "a,b")
    tab.call("close_tab")
    Path(saved["path"]).unlink()
    assert client.call("camofox_downloads").data["downloads"][0]["state"] == "deleted"


@everywhere
def test_transcripts_from_a_model_of_the_watch_page(client, site, fails):
    def timedtext(request):
        words = f"{request.form['lang']} {request.form.get('kind', 'written')}"
        cues = [{"tStartMs": n * 20_000, "segs": [{"utf8": f"{words} {n}"}]} for n in range(4)]
        proven = request.form.get("pot") == "proof" or "exp" not in request.form
        request.reply(json.dumps({"events": [{}, *cues]}) * proven, mime="application/json")

    def video(*tracks, status="OK"):
        captions = [
            {"baseUrl": f"{base}?{query}", "languageCode": query[5:7], "kind": "asr" * ("asr" in query)}
            for query in tracks
        ]
        data = {
            "playabilityStatus": {"status": status, "reason": "Private video"},
            "videoDetails": {"title": "A talk"},
            "captions": {"playerCaptionsTracklistRenderer": {"captionTracks": captions}},
        }
        return site.page(f"""<div id=movie_player>Player</div><script>var ytInitialPlayerResponse = {json.dumps(data)};
            movie_player.toggleSubtitlesOn = () => fetch('{base}?lang=en&pot=proof').then(r => r.text())</script>""")

    def transcript(url, **options):
        return client.call("camofox_youtube_transcript", url=url, **options)

    base = site.route(timedtext, "/api/timedtext")
    url = video("lang=en&kind=asr", "lang=de", "lang=en")
    assert '0:00 "en written 0 en written 1"\n0:40 "en written 2 en written 3"' in transcript(url).text
    assert (transcript(url, query="3").data["total"], site.count(url)) == (1, 1)
    assert "de written 0" in transcript(video("lang=en", "lang=de&exp=1"), language="de").text
    with fails("not_found", '"en, de"'):
        transcript(url, language="fr")
    with fails("unavailable", "Private video"):
        transcript(video(status="LOGIN_REQUIRED"))
    with fails("not_found", "no video player"):
        transcript(site.page("Before you continue"))

    def player(request):
        assert json.loads(request.body)["context"]["client"]["clientName"] == "ANDROID"
        track = {"baseUrl": f"{base}?lang=app&fmt=srv3", "languageCode": "en"}
        request.reply(
            json.dumps({"captions": {"playerCaptionsTracklistRenderer": {"captionTracks": [track]}}})
        )

    site.route(player, "/youtubei/v1/player")
    try:
        assert "app written 0" in transcript(video("lang=en&exp=1")).text
    finally:
        site.serve("", "/youtubei/v1/player", status=404)
