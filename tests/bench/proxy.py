"""What the proxy costs a page load: `python -m tests.bench.proxy`."""

import statistics
import time
from contextlib import closing

from tests.rig import Home, Site, Tab, free_port, table

ROUNDS = 25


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


if __name__ == "__main__":
    with closing(Site()) as site:
        table(["Load and view on Chromium, ms", "Direct", "Through the proxy"], list(loads(site)))
