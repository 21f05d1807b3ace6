"""What the proxy costs a page load, and what a page's own bustle costs a click: `python -m tests.bench.settling`."""

import statistics
import time
from contextlib import closing

from tests.rig import ENGINE, Home, Site, Tab, free_port, table

ROUNDS = 25
BUTTON = "<button onclick='{}; out.value++'>Add</button><output id=out>0</output><p id=clock></p>"


def median_ms(*tasks):
    """The tasks take turns, so that a slow spell of the machine is shared."""
    times = [[] for _ in tasks]
    for _ in range(ROUNDS):
        for task, own in zip(tasks, times, strict=True):
            began = time.perf_counter()
            task()
            own.append(time.perf_counter() - began)
            time.sleep(0.15)
    return [f"{statistics.median(own) * 1000:.0f}" for own in times]


def loads(site):
    """A rule about one port of loopback sends Chromium's loopback traffic through the proxy, as all other goes."""
    with Home("chromium") as direct, Home("chromium", blocked_networks=f"127.0.0.1:{free_port()}") as proxied:
        for page in "library/json.html", "library/stdtypes.html":
            tabs = [Tab(home.client(), "about:blank") for home in (direct, proxied)]
            url = f"{site.url}/{page}"
            yield [
                page,
                *median_ms(
                    *(
                        lambda tab=tab, url=url: tab.call("navigate", url=f"{url}?{time.time()}")
                        for tab in tabs
                    )
                ),
            ]


def clicks(site):
    slow = site.serve("", path="/collect", delay=0.4)
    bustle = f"navigator.sendBeacon(`{slow}`); new Image().src = `{slow}?${{Math.random()}}`; setTimeout(() => {{}}, 5000)"
    clock = "<script>setInterval(() => clock.textContent = Date.now(), 100)</script>"
    with Home() as home:
        for name, body in (
            ("Bare", BUTTON.format("")),
            ("Beacon, image, timer and clock", BUTTON.format(bustle) + clock),
        ):
            tab = Tab(home.client(), site.page(body))
            time.sleep(0.5)
            yield [name, *median_ms(lambda tab=tab: tab.click('"Add"'))]


if __name__ == "__main__":
    with closing(Site()) as site:
        table(["Load and view on Chromium, ms", "Direct", "Through the proxy"], list(loads(site)))
        table([f"Click on {ENGINE}", "ms"], list(clicks(site)))
