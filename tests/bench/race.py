"""PiFox beside its peers: the same browser and pages, in turns, with every effect checked."""

import secrets
import statistics
import time
import urllib.request
from collections import defaultdict
from contextlib import ExitStack, contextmanager

from tests import npm
from tests.apps.conftest import WIDGETS, serve_widgets
from tests.bench import contenders as c
from tests.bench import pages
from tests.bench.form_site import FormSite
from tests.rig import Home, Tab

FORM = "Form task"
SNAPSHOT = "Snapshot, small page"
BARE_CLICK = "Click, bare page"
CLICK = "Click, with timers and beacons"
WIDGET_CLICKS = {"mui?switch": "Click, MUI switch", "antd?checkbox": "Click, Ant checkbox"}
ARTICLE = "Open an article"
LARGE_VIEW = "First view, large page"
LARGE_CONTROLS = "Its controls alone"
LARGE_CLICK = "Click, large page"
FETCH = "Fetch the article"
STYLED_FETCH = "The same, with a style sheet"
QUERY = "Query 20,000 rows"
CHOOSE = "Choose among 50,000 options"
COLD = "Cold start"
MEMORY = "Memory of 8 sessions (MB)"
PLAIN_HTTP, BARE_SCRIPT = "plain HTTP", "bare script"
ON_CHROMIUM = (
    c.PiFox,
    c.AgentBrowser,
    c.PlaywrightMcp,
    c.PlaywrightMcpUnsettled,
    c.DevToolsMcp,
    c.StockCamofox,
)
ON_CAMOUFOX = c.PiFoxOnCamoufox, c.StockOnCamoufox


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
            measure: {name: statistics.median(all_) for name, all_ in row.items() if all_}
            for measure, row in self.samples.items()
        }


def _turns(kinds, results, rounds):
    """Each contender with where to note its times. The first round only warms up, and another leads each."""
    with ExitStack() as stack:
        field = [stack.enter_context(kind()) for kind in kinds]
        for number in range(rounds + 1):
            for one in field[number % len(field) :] + field[: number % len(field)]:
                yield one, results if number else Results()


def warm(site, results, rounds, kinds=ON_CHROMIUM):
    form, large = FormSite(site), pages.large(site)
    bare, ordinary = pages.small(site, is_bare=True), pages.small(site)
    for one, into in _turns(kinds, results, rounds):
        form.check(into.time(FORM, one.name, one.form, form.url)[-1])
        for measure, url in (CLICK, ordinary), (BARE_CLICK, bare):
            text = one.visit(f"{url}?{(token := secrets.token_hex(4))}")
            assert f"Pressed {token}" in into.time(measure, one.name, one.click, text, "Press")
        assert f"Pressed {token}" in into.time(SNAPSHOT, one.name, one.snapshot)
        assert "by breakfast" in into.time(ARTICLE, one.name, one.visit, pages.article(site))
        text = into.time(LARGE_VIEW, one.name, one.visit, f"{large}?{token}")
        if "Truth Value Testing" in text:
            assert f"Pressed {token}" in into.time(LARGE_CLICK, one.name, one.click, text, "Press")
        else:
            into.samples[LARGE_VIEW][one.name].pop()
            print(f"{one.name} gave no view of the large page: {text[:300]!r}")
        one.visit(bare)
        if isinstance(one, c.AgentBrowser):
            assert "Truth Value Testing" in into.time(LARGE_CONTROLS, one.name, one.controls, large)
            one.visit(bare)


def widgets(site, results, rounds):
    with contextmanager(serve_widgets)(WIDGETS, npm.find_node()) as gallery:
        for one, into in _turns(ON_CHROMIUM[:-1], results, rounds):
            for name, measure in WIDGET_CLICKS.items():
                one.visit(gallery(name))
                c.until_quiet()
                assert "Wrapped as a gift" in into.time(measure, one.name, one.click, one.snapshot(), "Gift")


def fetch(site, results, rounds):
    def plainly(url):
        return urllib.request.urlopen(url).read().decode()

    for one, into in _turns((c.PiFox, c.AgentBrowser), results, rounds):
        for measure, is_styled in (FETCH, False), (STYLED_FETCH, True):
            for name, way in (one.name, one.fetch), (PLAIN_HTTP, plainly):
                assert "by breakfast" in into.time(
                    measure, name, way, pages.article(site, is_styled=is_styled)
                )


def huge(site, results, rounds):
    (table, code), choice = pages.table(site), pages.choice(site)
    with Home("chromium") as home:
        tab = Tab(home.client(), table)
        for _ in range(rounds):
            assert f'"Order {code}"' in results.time(QUERY, c.PiFox.name, lambda: tab.snapshot(query=code))
            results.samples[QUERY][BARE_SCRIPT].append(tab.js(pages.BARE_WALK))
        tab.text = tab.call("navigate", url=choice).text
        for number in range(40_000, 40_000 + rounds):
            results.time(
                CHOOSE,
                c.PiFox.name,
                tab.act,
                {"action": "select", "on": "combobox", "text": f"Town {number}"},
            )
            assert tab.js("document.querySelector('select').value") == str(number)
            results.samples[CHOOSE][BARE_SCRIPT].append(tab.js(pages.BARE_WALK))


def cold(site, results, rounds, kinds=ON_CHROMIUM):
    url = site.page("<h1>Awake</h1>")
    for _ in range(rounds):
        for kind in (c.PiFoxCli if kind is c.PlaywrightMcpUnsettled else kind for kind in kinds):
            with ExitStack() as stack:
                assert "Awake" in results.time(
                    COLD, kind.name, lambda k=kind, s=stack: s.enter_context(k()).visit(url)
                )


def memory(site, results, rounds, kinds=ON_CHROMIUM):
    """PiFox's sessions and camofox's tabs share a browser. Each session of agent-browser's has its own."""
    url = site.page("<h1>Awake</h1>")

    def note(name, roots):
        time.sleep(4)
        results.samples[MEMORY][name].append(c.memory_mb(roots))

    with Home(kinds[0].engine) as home:
        assert all("Awake" in Tab(home.client(), url).text for _ in range(8))
        note(c.PiFox.name, [home.daemon()])
    with kinds[-1]() as stock:
        assert all("Awake" in stock.new_tab(url) for _ in range(8))
        note(stock.name, [stock.root()])
    if c.AgentBrowser in kinds:
        with ExitStack() as stack:
            sessions = [stack.enter_context(c.AgentBrowser()) for _ in range(8)]
            assert all("Awake" in one.visit(url) for one in sessions)
            note(c.AgentBrowser.name, [one.daemon() for one in sessions])


# PiFox's measure, whom it is held to and in which measure, and the most that the ratio may be.
TARGETS = [
    (CLICK, c.PiFox.name, BARE_CLICK, 3),
    *((measure, c.PlaywrightMcp.name, measure, 0.2) for measure in WIDGET_CLICKS.values()),
    (ARTICLE, c.AgentBrowser.name, ARTICLE, 0.5),
    (FETCH, PLAIN_HTTP, FETCH, 4),
    (FORM, c.AgentBrowser.name, FORM, 0.5),
    (COLD, c.AgentBrowser.name, COLD, 1.2),
    (QUERY, BARE_SCRIPT, QUERY, 3),
    (CHOOSE, BARE_SCRIPT, CHOOSE, 3),
    (MEMORY, c.StockCamofox.name, MEMORY, 0.8),
    (MEMORY, c.AgentBrowser.name, MEMORY, 0.33),
]


def verdicts(medians):
    for measure, peer, theirs, most in TARGETS:
        if measure in medians:
            ours = c.PiFoxCli if measure == COLD else c.PiFox  # Command line against command line.
            yield measure, peer, medians[measure][ours.name] / medians[theirs][peer], most
