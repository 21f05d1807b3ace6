"""How fast logins reach the disk, and how long a large jar takes: python -m tests.bench.logins [ENGINE...]"""

import statistics
import sys
import time
from contextlib import closing

from pifoxd.profiles import folders
from tests.rig import ENGINE, Home, Site, Tab, wait_for

COOKIES = 30_000
ROUNDS = 10
CHANGES = {
    "cookie from a header": "await fetch('/set?v={}')",
    "cookie from a script": "document.cookie = 'b={}'",
    "local storage": "localStorage.c = '{}'",
}


def seconds(work):
    began = time.monotonic()
    work()
    return time.monotonic() - began


def to_disk(home, tab, label):
    folder = folders.folder(home.path, "pi")

    def once(script, number):
        time.sleep(number * 0.07)  # so that changes fall all over the saver's period
        tab.js(script.format(value := f"mark{time.time_ns()}"))
        wanted = value.encode()
        return seconds(
            lambda: wait_for(lambda: any(wanted in one.read_bytes() for one in folder.rglob("*.json")), 120)
        )

    for name, script in CHANGES.items():
        times = [once(script, number) for number in range(ROUNDS)]
        print(
            f"  {name} to disk, {label}: median {statistics.median(times):.2f} s, longest {max(times):.2f} s"
        )


def measure(engine, site):
    print(engine)
    with Home(engine) as home:
        client = home.client()
        tab = Tab(client, site.page(""))
        to_disk(home, tab, "small jar")
        lines = (
            f"s{n // 5}.localhost\tFALSE\t/\tFALSE\t4102444800\tc{n % 5}\t{n:040}\n" for n in range(COOKIES)
        )
        (file := home.path / "cookies.txt").write_text("".join(lines))
        took = seconds(lambda: print(" ", client.call("camofox_import_cookies", cookiesPath=str(file)).text))
        print(f"  import: {took:.1f} s")
        to_disk(home, tab, "large jar")
        client.request("pifox/stop")
        last = site.page("").replace("127.0.0.1", f"s{COOKIES // 5 - 1}.localhost")
        took = seconds(
            lambda: print(" ", Tab(client, last).js("document.cookie.split(';').length"), "of 5 cookies")
        )
        print(f"  start and first page, large jar: {took:.1f} s")


if __name__ == "__main__":
    with closing(Site()) as site:
        site.route(
            lambda request: request.reply(headers={"Set-Cookie": f"a={request.form['v']}; HttpOnly"}), "/set"
        )
        for engine in sys.argv[1:] or [ENGINE]:
            measure(engine, site)
