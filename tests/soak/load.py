"""Many clients and tabs at once, and ten times the usual page, cookie jar and message."""

import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from tests.rig import PYTHON_DOCS, Home, Tab


def _timed(work, *args, **options):
    began = time.perf_counter()
    result = work(*args, **options)
    return result, (time.perf_counter() - began) * 1000


def crowd(site, clients, tabs):
    """Rows of (measure, value). Each tab belongs to a client of its own, and must keep its own count."""
    url = site.page("<button onclick='this.nextSibling.value++'>Add</button><output>0</output>")
    with Home() as home, ThreadPoolExecutor(clients) as pool:
        everyone = [home.client() for _ in range(clients)]
        opened, ms = _timed(lambda: [Tab(client, url) for client in everyone[:tabs]])
        yield f"Opening {tabs} tabs, one after another (s)", ms / 1000
        texts, ms = _timed(lambda: list(pool.map(lambda tab: tab.click('"Add"'), opened)))
        assert all('"1"' in text and "reopened" not in text for text in texts)
        yield "A click in each of them, all at once (s)", ms / 1000
        lists, ms = _timed(lambda: list(pool.map(lambda client: client.call("camofox_list_tabs"), everyone)))
        assert [[tab["tabId"] for tab in one.data["tabs"]] for one in lists[:tabs]] == [
            [tab.id] for tab in opened
        ]
        assert not any(one.data["tabs"] for one in lists[tabs:])
        yield f"A call from each of {clients} clients, all at once (s)", ms / 1000
        yield (
            "One more click, median (ms)",
            statistics.median(_timed(tab.click, '"Add"')[1] for tab in opened),
        )
        status, ms = _timed(everyone[0].status)
        assert status["daemon"]["clients"] == clients
        yield "Status (ms)", ms
        yield "The daemon (MB)", status["daemon"]["memory"] / 2**20
        yield "The server and browser (MB)", status["server"]["memory"] / 2**20


def scale(site, times):
    """Rows of (measure, ms) at `times` the usual sizes."""
    head, body = re.split("<body>", (PYTHON_DOCS / "library/datetime.html").read_text())
    url = site.serve(
        f"{head}<button onclick='this.append(`ed`)'>Press</button>{body * times}", f"/library/x{times}.html"
    )
    with Home() as home:
        client = home.client("scale")
        Tab(client, site.page("")).call("close_tab")
        tab, ms = _timed(Tab, client, url)
        yield "First view of a page of 0.4 MB", ms
        text, ms = _timed(tab.click, '"Press"')
        assert "Pressed" in text
        yield "A click on it", ms
        text, ms = _timed(tab.snapshot, query="fromisocalendar")
        assert "fromisocalendar" in text
        yield "A query over all of it", ms
        result, ms = _timed(client.call, "web_fetch", url=url)
        assert "Aware and Naive" in result.text
        yield "`web_fetch` of it", ms

        tab.call(
            "navigate", url=site.route(lambda request: request.reply(request.headers.get("Cookie", "none")))
        )
        count = 3000 * times
        lines = (f".site{n // 20}.test\tTRUE\t/\tFALSE\t0\tc{n}\t{n:040}\n" for n in range(count - 1))
        (jar := home.path / "jar.txt").write_text(
            "".join(lines) + "127.0.0.1\tFALSE\t/\tFALSE\t0\tmine\tkept\n"
        )
        result, ms = _timed(client.call, "camofox_import_cookies", cookiesPath=str(jar))
        yield "Import of 3,000 cookies", ms
        client.request("pifox/stop")
        text, ms = _timed(tab.snapshot)
        assert "mine=kept" in text
        yield "Restart with them, to a signed-in view", ms

        size = 1_000_000 * times
        length, ms = _timed(tab.js, f"'{'x' * size}'.length")
        assert length == size
        yield "A request of 1 MB", ms
        text, ms = _timed(tab.js, f"'x'.repeat({size})")
        assert len(text) == size
        yield "A result of 1 MB", ms
