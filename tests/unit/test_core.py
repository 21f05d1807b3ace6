"""The framing, the state table, and the small pure parts of the daemon."""

import json
import os
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from pifoxd.common import files, framing, logs
from pifoxd.common.errors import ToolError
from pifoxd.policy import urls
from pifoxd.rpc import messages
from pifoxd.sessions import store
from pifoxd.supervisor.states import FAILED_SECONDS, MAX_FAILURES, Event, Machine, State
from pifoxd.tabs.input import steps
from pifoxd.tabs.tab import SavedTab

JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.sampled_from(["2.0", "ping", ""]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["jsonrpc", "id", "method", "params"]), inner)
    ),
)


@given(st.lists(st.text("ab\n", max_size=12).map(str.encode)))
def test_lines_do_not_depend_on_how_bytes_arrive(chunks):
    lines = framing.Lines(5)
    found = [line for chunk in [*chunks, b"\n"] for line in lines.feed(chunk)]
    assert found == [line if len(line) <= 5 else None for line in b"".join(chunks).split(b"\n")]


@given(st.lists(st.sampled_from(["\ud83d", "\ude00", "\\", "ud83d", "é"])).map("".join))
def test_half_an_emoji_becomes_a_replacement_character(text):
    assert framing.decode(json.dumps(text), str) == text.encode("utf-16", "surrogatepass").decode(
        "utf-16", "replace"
    )


@given(st.binary() | JSON.map(lambda value: json.dumps(value).encode()))
def test_any_line_gives_requests_or_errors_that_can_be_sent(line):
    requests, batch = messages.parse(line)
    assert len(requests) == (len(json.loads(line)) if batch else 1)
    for request in requests:
        if isinstance(request, messages.RpcError):
            assert json.loads(json.dumps(request.reply(request.request)))["error"]["code"] in (-32700, -32600)
        else:
            assert isinstance(request.method, str)


class Supervision(RuleBasedStateMachine):
    """Checks the table against a plain account of what should hold."""

    def __init__(self):
        super().__init__()
        self.machine = Machine()
        self.processes = self.bad_starts = 0
        self.proved = False

    @rule(
        events=st.lists(st.sampled_from(Event), max_size=6)
        | st.just([Event.NEEDED, Event.BROKE, Event.CLEARED])
    )
    def happen(self, events):
        for event in filter(self.machine.allows, events):
            before = self.machine.state
            self.machine.on(event)
            self.processes += {Event.NEEDED: 1, Event.CLEARED: -1}.get(event, 0)
            self.proved = (self.proved and event is not Event.NEEDED) or (event, before) == (
                Event.PROVED,
                State.RUNNING,
            )
            if event is Event.STOP or self.proved:
                self.bad_starts = 0
            elif event is Event.BROKE and before is not State.STOPPING:
                self.bad_starts += 1

    @invariant()
    def one_server_at_most_and_none_when_down(self):
        assert self.processes == (self.machine.state in (State.STARTING, State.RUNNING, State.STOPPING))

    @invariant()
    def failures_decide_the_rest(self):
        if not self.processes:
            expected = [State.STOPPED, *[State.BACKOFF] * (MAX_FAILURES - 1), State.FAILED]
            assert self.machine.state is expected[min(self.bad_starts, MAX_FAILURES)]
            assert bool(self.machine.delay) == bool(self.bad_starts)
        assert self.machine.delay <= FAILED_SECONDS
        assert self.machine.allows(Event.STOP)


TestSupervision = Supervision.TestCase


@pytest.mark.parametrize(
    ("given_url", "url"),
    [
        ("example.com/a", "https://example.com/a"),
        ("localhost:3000", "http://localhost:3000"),
        (" http://a.test\n", "http://a.test"),
    ],
)
def test_addresses_as_people_type_them(given_url, url):
    assert urls.web_address(given_url) == url


@pytest.mark.parametrize(
    "url",
    [
        "file:///x",
        "java\nscript:alert(1)",
        "\x01data:,x",
        "view-source:http://a.test",
        "http://",
        "two words",
    ],
)
def test_other_addresses_are_refused(url):
    with pytest.raises(ToolError):
        urls.web_address(url)


def test_a_macro_query_stays_text():
    assert urls.expand("@reddit_subreddit", "../a&b #") == "https://www.reddit.com/r/..%2Fa%26b%20%23/"


def test_key_names():
    assert [steps.key_name(key) for key in ("ctrl+A", "down", "+", "Shift++", "A")] == [
        "Control+a",
        "ArrowDown",
        "+",
        "Shift++",
        "A",
    ]


def test_logs_lose_queries_and_passwords():
    assert logs.redact('at "https://u:p@a.test/x?k=1#f" then') == 'at "https://a.test/x" then'


def test_artifacts_are_bounded(tmp_path):
    paths = [files.save(tmp_path, "../a b", b"x" * 10) for _ in range(4)]
    for path, age in zip(paths, (0, 2 * 86400, 3 * 86400, 8 * 86400), strict=True):
        os.utime(path, (time.time() - age,) * 2)
    assert files.prune(tmp_path, 15) == 2
    assert set((tmp_path / "artifacts").iterdir()) == set(paths[:2])


def test_saved_tabs_format_expiry_and_damage(tmp_path):
    store.write(tmp_path, store.Saved(1, "../s", "pi", [SavedTab("t1abcd", "https://a.test/", True, 1000)]))
    (path,) = (tmp_path / "sessions").iterdir()
    tabs = [{"tabId": "t1abcd", "url": "https://a.test/", "posted": True, "firstRef": 1000}]
    released = {"version": 1, "session": "../s", "profile": "pi", "tabs": tabs}
    added = {"withheld": "", "unsent": [], "sessionStorage": []}
    assert json.loads(path.read_text()) == released | {
        "tabs": [tabs[0] | added],
        "nextRef": 1,
        "passwords": [],
    }
    path.write_text(json.dumps(released))
    assert store.read(tmp_path, "../s").tabs[0].first_ref == 1000
    os.utime(path, (0, 0))
    assert store.read(tmp_path, "../s") is None
    path.write_text("{cut")
    assert store.read(tmp_path, "../s") is None
    assert path.with_suffix(".unread").read_text() == "{cut"


def test_a_log_is_rotated_at_5_mb_and_keeps_three_files(tmp_path):
    log = logs.to_file(tmp_path / "some.log")
    for _ in range(2500):
        log.info("x" * 10_000)
    log.handlers[0].close()
    sizes = [path.stat().st_size for path in tmp_path.iterdir()]
    assert len(sizes) == 3 and max(sizes) < (5 << 20) + 10_001
