"""`python -m tests.bench.reading`: the time to read an ordinary article, beside a plain HTTP request for it."""

import time
import urllib.request
from statistics import median

from tests.rig import Home, Site, table

ROUNDS = 15
LATENCY, ASSET_LATENCY = 0.08, 0.15
PARAGRAPH = (
    "<p>The night train leaves at nine, crosses the pass before dawn, and reaches the coast by breakfast.</p>"
)


def article(site, styled):
    def asset(body, mime, delay=ASSET_LATENCY):
        return site.serve(body, mime=mime, delay=delay, headers={"Cache-Control": "no-store"})

    head = "".join(f"<script async src={asset('', 'text/javascript')}></script>" for _ in range(8))
    if styled:
        head = f"<link rel=stylesheet href={asset('p{margin:1em}', 'text/css', LATENCY)}>{head}"
    body = "".join(
        f"{PARAGRAPH * 2}<img src={asset('', 'image/png')} width=600 height=400>" for _ in range(30)
    )
    return site.page(
        f"{head}<nav><a href=/>Home</a></nav><article><h1>Night train</h1>{body}</article>", delay=LATENCY
    )


def timed(work, url):
    time.sleep(0.4)
    began = time.perf_counter()
    assert "by breakfast" in work(url)
    return (time.perf_counter() - began) * 1000


def main():
    site, rows = Site(), []
    with Home() as home, home.client() as client:
        ways = (
            lambda url: urllib.request.urlopen(url).read().decode(),
            lambda url: client.call("web_fetch", url=url).text,
        )
        for name, styled in ("The article", False), ("With a style sheet", True):
            times = [[timed(way, article(site, styled)) for way in ways] for _ in range(ROUNDS + 1)][1:]
            plain, ours = map(median, zip(*times, strict=True))
            rows.append([name, f"{plain:.0f}", f"{ours:.0f}", f"{ours / plain:.1f}"])
    site.close()
    table(["ms", "Plain HTTP", "web_fetch", "Times"], rows)


if __name__ == "__main__":
    main()
