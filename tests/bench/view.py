"""`python -m tests.bench.view`: the live view's pictures a second, and the time from a key to its picture."""

import json
import time
from contextlib import suppress
from statistics import median

from websockets.sync.client import connect

from tests.rig import Home, Site, Tab, table

SECONDS = 5
KEYS = 30
MOVING = (
    "<style>@keyframes go{to{translate:800px}}</style><h1 style='animation:go 2s linear infinite'>Moving</h1>"
)
TYPED = (
    "<textarea autofocus style='caret-color:transparent;width:90vw;height:80vh;font-size:30px'></textarea>"
)


def picture(socket, seconds=10):
    while not isinstance(socket.recv(seconds), bytes):
        pass
    socket.send(json.dumps({"type": "drawn"}))


def key_to_picture(socket):
    with suppress(TimeoutError):
        while True:
            picture(socket, 0.3)
    began = time.perf_counter()
    socket.send(json.dumps({"type": "text", "text": "w"}))
    picture(socket)
    return (time.perf_counter() - began) * 1000


def main():
    site = Site()
    with Home() as home, home.client("watched") as client:
        tab = Tab(client, site.page(MOVING))
        url, _, token = client.request("pifox/view")["url"].partition("/#")
        with connect(url.replace("http", "ws") + "/socket", origin=url, proxy=None, max_size=None) as socket:
            socket.send(token)
            socket.send(json.dumps({"type": "watch", "session": "watched", "tab": tab.id}))
            picture(socket)
            count, end = 0, time.monotonic() + SECONDS
            while time.monotonic() < end:
                picture(socket)
                count += 1
            tab.call("navigate", url=site.page(TYPED))
            socket.send(json.dumps({"type": "command", "name": "take"}))
            times = [key_to_picture(socket) for _ in range(KEYS)]
    site.close()
    row = [home.engine, f"{count / SECONDS:.0f}", f"{median(times):.0f}", f"{max(times):.0f}"]
    table(["Engine", "Pictures a second", "Key to picture, median ms", "Longest"], [row])


if __name__ == "__main__":
    main()
