"""What PiFox itself costs: the daemon's share, the command line, memory, and each tool through each interface."""

import json
import multiprocessing
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from pifoxctl import Client
from pifoxd.tools import TOOLS
from tests.bench import contenders as c
from tests.bench.stdio import Stdio
from tests.hosts.rig import Pi
from tests.rig import ROOT, Home, Tab

COUNTER = "<button onclick='this.nextSibling.value++'>Add</button><output>0</output>"


def _ms(work):
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def _work(env, url, ready, stop):
    with Client(env=env) as client:
        tab = Tab(client, url)
        ready.release()
        while not stop.is_set():
            assert "+ " in tab.click('"Add"')


def daemon(site, rounds):
    """Rows of (measure, value, target)."""
    url = site.page(COUNTER)
    with Home("chromium") as home:
        tab = Tab(home.client("cli"), url)
        process, add = home.daemon(), tab.ref('"Add"')

        def on_cpu():
            return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e6

        def run(*command):
            return _ms(lambda: subprocess.run(command, env=home.env, check=True, stdout=subprocess.DEVNULL))

        for name, call in ("snapshot", tab.snapshot), ("click", lambda: tab.call("click", ref=add)):
            shares = []
            for _ in range(200):
                before = on_cpu()
                call()
                time.sleep(0.002)  # until the kernel has booked the time
                shares.append(on_cpu() - before)
            yield f"The daemon's CPU time for a {name} (ms)", statistics.median(shares), 2

        turns = [
            (
                run(sys.executable, "-c", "pass"),
                run(c.CTL, "status") - _ms(tab.client.status),
                run(c.CTL, "click", add) - _ms(lambda: tab.call("click", ref=add)),
            )
            for _ in range(rounds * 4)
        ]
        assert tab.js("document.querySelector('output').value") == str(200 + rounds * 8)
        empty, status, click = map(statistics.median, zip(*turns, strict=True))
        yield f"`pifoxctl status`, against an empty Python ({empty:.0f} ms)", status / empty, 3
        yield "`pifoxctl click`, against the same", click / empty, 3

        ready, stop = multiprocessing.Semaphore(0), multiprocessing.Event()
        workers = [
            multiprocessing.Process(target=_work, args=(home.env, url, ready, stop)) for _ in range(20)
        ]
        for worker in workers:
            worker.start()
            ready.acquire()
        waits = [(_ms(tab.client.status), time.sleep(0.01))[0] for _ in range(1000)]
        stop.set()
        assert all(worker.join() or worker.exitcode == 0 for worker in workers)
        yield (
            "Status at p99 while 20 sessions click without pause (ms)",
            statistics.quantiles(waits, n=100)[98],
            10,
        )

        for page in "stdtypes", "os", "datetime":
            tab.call("navigate", url=f"{site.url}/library/{page}.html")
            tab.snapshot(query="return")
            tab.call("screenshot")
            tab.call("read")
            tab.js("'x'.repeat(5e6)")
            tab.client.call("web_fetch", url=f"{site.url}/library/{page}.html")
        tab.call("close_tab")
        time.sleep(8)
        yield "The idle daemon after all that (MB resident)", process.memory_info().rss / 2**20, 40


def _pi(home, name, folder=None):
    c.npm_install(ROOT / "tests/hosts", hosts := ROOT / ".cache" / "hosts")
    return Pi([shutil.which("node"), hosts / "node_modules/.bin/pi"], folder or home.path / name, home.env)


def hosts(rounds):
    """More rows of (measure, value, target)."""
    with Home("chromium") as home:
        bridge = Stdio([c.CTL, "mcp"], home.env)  # It has to start the daemon, which costs it the most.
        assert bridge.request("tools/list")["tools"]
        yield "`pifoxctl mcp` (MB resident)", bridge.process.memory_info().rss / 2**20, 15
        bridge.close()

        bare, ours = _pi(home, "bare"), _pi(home, "ours")
        subprocess.run([c.CTL, "install", "pi"], env=ours.env, check=True, capture_output=True)

        starts = {bare: [], ours: []}
        for pi in [bare, ours, ours, bare] * rounds * 2:
            began = time.perf_counter()
            commands = pi.start("--no-session").ask("get_commands")["commands"]
            starts[pi].append((time.perf_counter() - began) * 1000)
            assert any(one["name"] == "pifox" for one in commands) == (pi is ours)
            pi.quit()
        without, with_it = map(statistics.median, starts.values())
        yield f"What the extension adds to pi's start of {without:.0f} ms (ms)", with_it - without, 30


def _calls(url):
    """Each leaves the tab fit for the next, and must give `expect` in its text."""
    field, button = {"selector": "#bench-field"}, {"selector": "#bench-button"}
    steps = [
        {"action": "type", **field, "text": "b"},
        {"action": "hover", **button},
        {"action": "click", **button},
    ]
    return [
        ("camofox_create_tab", {"url": url}, "(200)"),
        ("camofox_navigate", {"url": url}, "(200)"),
        ("camofox_snapshot", {"screenshot": False}, "<page>"),
        ("camofox_snapshot", {}, "<page>"),
        ("camofox_snapshot", {"screenshot": False, "query": "Add"}, '"Add"'),
        ("camofox_click", button, '"1"'),
        ("camofox_type", {**field, "text": "a"}, '= "a"'),
        ("camofox_act", {"steps": steps}, '"2"'),
        ("camofox_scroll", {}, "Scrolled"),
        ("camofox_screenshot", {}, "Screenshot"),
        ("camofox_evaluate", {"expression": "6 * 7"}, "42"),
        ("camofox_read", {}, "<page>"),
        ("camofox_inspect", button, "Add"),
        ("camofox_audit", {}, "axe"),
        ("camofox_console", {}, "Messages"),
        ("camofox_network", {}, "GET"),
        ("camofox_emulate", {"colorScheme": "dark"}, "dark"),
        ("camofox_route", {"url": "**/none", "status": 404}, "none"),
        ("camofox_pdf", {}, ".pdf"),
        ("camofox_list_tabs", {}, url),
        ("pifox_status", {}, "running"),
        ("camofox_close_tab", {}, "Closed"),
        ("web_fetch", {"url": url}, "<page>"),
    ]


def _toolkit_calls(size):
    """`size` is the number of lines of a command's output, and of a patched file."""
    last = f"*** Begin Patch\n*** Update File: lines\n@@\n-{size}\n+last\n*** End Patch"
    return [
        ("exec_command", {"cmd": f"seq {size} | tee lines", "login": False}, f"\n{size}\n"),
        ("apply_patch", {"input": last}, "M lines"),
    ]


def _desktop_calls(size):
    rows = f"zenity --list --column=Row {' '.join(map(str, range(min(size, 500))))}"
    return [
        ("computer_use_get_app_state", {"app": rows}, "zenity"),
        ("computer_use_scroll", {"app": "zenity", "direction": "down"}, "wheel"),
        ("computer_use_press_key", {"app": "zenity", "key": "Escape"}, "Pressed"),
    ]


def tools(site, rounds, pages):
    """Median ms by tool, then by (page, interface)."""
    with ExitStack() as stack:
        home = stack.enter_context(Home("chromium", keep_alive=1, toolkit="shell,patch,desktop"))
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        client, bridge = home.client(cwd=folder), Stdio([c.CTL, "mcp"], home.env, folder)
        stack.callback(bridge.close)
        pi = _pi(home, "pi", Path(folder, "pi"))
        stack.callback(pi.close)
        pi.start("--no-session", "-e", ROOT)

        def by_pi(tool, arguments):
            if tool == "camofox_create_tab":
                pi.ask("new_session")
            if tool in TOOLS and not TOOLS[tool].listed:
                pi.call("pifox_tools", group=TOOLS[tool].group)
            pi.begin((tool, arguments))
            pi.until(type="tool_execution_start")
            return _ms(lambda: pi.until(type="tool_execution_end")), pi.finish()[0]["text"]

        def timed(call):
            def way(tool, arguments):
                began = time.perf_counter()
                text = call(tool, arguments)
                return (time.perf_counter() - began) * 1000, text

            return way

        def by_cli(tool, arguments):
            return subprocess.check_output(
                [c.CTL, "call", tool, json.dumps(arguments)], env=home.env, text=True, cwd=folder
            )

        ways = {
            "socket": timed(lambda tool, arguments: client.call(tool, **arguments).text),
            "MCP": timed(bridge.call),
            "pi": by_pi,
            "CLI": timed(by_cli),
        }
        samples = {}
        for label, page in pages.items():
            widgets = f"<input id=bench-field aria-label=Field>{COUNTER.replace('<button', '<button id=bench-button')}"
            url = site.serve(
                page.read_text().replace("</h1>", f"</h1>{widgets}", 1), f"/library/bench-{page.name}"
            )
            size = 5 if label == "small" else 200_000
            for _ in range(rounds):
                for interface, way in ways.items():
                    for tool, arguments, expect in [
                        *_calls(url),
                        *_toolkit_calls(size),
                        *_desktop_calls(size),
                    ]:
                        time.sleep(
                            0.3 * (tool in ("camofox_create_tab", "web_fetch"))
                        )  # for the spare page, as a model would
                        c.until_quiet(1)
                        ms, text = way(tool, arguments)
                        assert expect in text, (tool, text[:500])
                        detail = {
                            "camofox_snapshot": ", query"
                            if "query" in arguments
                            else ""
                            if arguments
                            else ", with image"
                        }
                        row = samples.setdefault(f"`{tool}`{detail.get(tool, '')}", {})
                        row.setdefault(f"{label}, {interface}", []).append(ms)
        return {
            name: {column: statistics.median(all_) for column, all_ in row.items()}
            for name, row in samples.items()
        }
