"""PiFox beside its peers: the same Chromium and pages, in turns, with every effect checked."""

import re
import secrets
import statistics
import time
from collections import defaultdict
from contextlib import ExitStack

from tests.bench import contenders as c
from tests.bench.form_site import FormSite
from tests.rig import PYTHON_DOCS, Home, Tab

FORM, CLICK, BARE_CLICK, SNAPSHOT = (
    "Form task",
    "Click and see the effect",
    "Click alone",
    "Snapshot, small page",
)
LARGE_VIEW, LARGE_CLICK, FETCH, COLD = (
    "First view, large page",
    "Click, large page",
    "Fetch a page",
    "Cold start",
)
MEMORY = "Memory of 8 sessions (MB)"
# The large page gets one button, whose effect can be checked. It comes first, as camofox gives only 500 refs.
BUTTON = (
    "<button style='position: fixed; top: 50%; z-index: 9' "
    "onclick=\"this.nextSibling.value = 'Pressed ' + location.search.slice(1)\">Press</button><output></output>"
)


class Results:
    def __init__(self):
        self.samples = defaultdict(lambda: defaultdict(list))
        self.sizes = defaultdict(dict)

    def time(self, measure, name, work, *args):
        c.until_quiet()
        began = time.perf_counter()
        result = work(*args)
        self.samples[measure][name].append((time.perf_counter() - began) * 1000)
        texts = result if isinstance(result, list) else [result]
        self.sizes[measure][name] = len(texts), sum(len(text.encode()) for text in texts)
        return result

    def medians(self):
        return {
            measure: {name: statistics.median(all_) for name, all_ in row.items()}
            for measure, row in self.samples.items()
        }


def warm(site, results, rounds):
    form = FormSite(site)
    small = site.page(
        f"<h1>Small</h1><p>Some text and <a href=/>a link</a>.</p><input aria-label=Name>{BUTTON}"
    )
    page = (PYTHON_DOCS / "library/stdtypes.html").read_text()
    large = site.serve(page.replace("<body>", f"<body>{BUTTON}"), "/library/stdtypes-button.html")
    kinds = (
        c.PiFox,
        c.PiFoxCli,
        c.AgentBrowser,
        c.PlaywrightMcp,
        c.PlaywrightMcpUnsettled,
        c.DevToolsMcp,
        c.StockCamofox,
    )
    with ExitStack() as stack:
        field = [stack.enter_context(kind()) for kind in kinds]
        for number in range(rounds + 1):
            into = results if number else Results()  # the first round warms up
            for one in field[number % len(field) :] + field[: number % len(field)]:
                form.check(into.time(FORM, one.name, one.form, form.url)[-1])
                one.visit(f"{small}?{(token := secrets.token_hex(4))}")
                text = into.time(SNAPSHOT, one.name, one.snapshot)
                assert f"Pressed {token}" in into.time(CLICK, one.name, one.click, text, "Press")
                if isinstance(one, c.StockCamofox):
                    text = one.visit(f"{small}?{(token := secrets.token_hex(4))}")
                    into.time(BARE_CLICK, one.name, one.click_only, text, "Press")
                    assert f"Pressed {token}" in one.snapshot()
                text = into.time(LARGE_VIEW, one.name, one.visit, f"{large}?{token}")
                assert "Truth Value Testing" in text
                assert f"Pressed {token}" in into.time(LARGE_CLICK, one.name, one.click, text, "Press")
                one.visit(small)


def fetch(site, results, rounds):
    with c.PiFox() as ours, c.Readability() as theirs:
        ways = {ours.name: lambda url: ours.call("web_fetch", {"url": url}), theirs.name: theirs.fetch}
        for number in range(rounds + 1):
            for name, way in ways.items():
                url = f"{site.url}/library/json.html?{secrets.token_hex(4)}"
                text = (results if number else Results()).time(FETCH, name, way, url)
                assert re.search("lightweight data interchange", text)


def cold(site, results, rounds):
    url = site.page("<h1>Awake</h1>")
    for _ in range(rounds):
        for kind in c.PiFox, c.AgentBrowser, c.PlaywrightMcp, c.DevToolsMcp, c.StockCamofox:
            with ExitStack() as stack:
                assert "Awake" in results.time(
                    COLD, kind.name, lambda k=kind, s=stack: s.enter_context(k()).visit(url)
                )


def memory(site, results, rounds):
    url = site.page("<h1>Awake</h1>")
    with Home() as home:
        for _ in range(8):
            assert "Awake" in Tab(home.client(), url).text
        time.sleep(3)
        results.samples[MEMORY][c.PiFox.name].append(c.memory_mb([home.daemon()]))
    with ExitStack() as stack:
        sessions = [stack.enter_context(c.AgentBrowser()) for _ in range(8)]
        assert all("Awake" in one.visit(url) for one in sessions)
        time.sleep(3)
        results.samples[MEMORY][c.AgentBrowser.name].append(c.memory_mb([one.daemon() for one in sessions]))


REPORTING = (c.AgentBrowser.name, c.PlaywrightMcp.name, c.DevToolsMcp.name, c.StockCamofox.name)
# PiFox's measure, the peers whose best it is held to, their measure, and the most that the ratio may be.
TARGETS = [
    (FORM, [c.AgentBrowser.name], FORM, 0.8),
    (FORM, [c.PlaywrightMcp.name, c.DevToolsMcp.name], FORM, 0.25),
    (FORM, [c.StockCamofox.name], FORM, 0.1),
    (CLICK, [c.StockCamofox.name], BARE_CLICK, 1 / 12),
    (SNAPSHOT, [c.StockCamofox.name], SNAPSHOT, 1 / 15),
    (LARGE_VIEW, REPORTING, LARGE_VIEW, 0.5),
    (LARGE_CLICK, REPORTING, LARGE_CLICK, 0.5),
    (FETCH, [c.Readability.name], FETCH, 0.5),
    (COLD, [c.StockCamofox.name], COLD, 0.8),
    (MEMORY, [c.AgentBrowser.name], MEMORY, 0.4),
]


def verdicts(medians):
    for measure, peers, theirs, most in TARGETS:
        if measure in medians:
            best = min(peers, key=medians[theirs].get)
            yield measure, best, medians[measure][c.PiFox.name] / medians[theirs][best], most
