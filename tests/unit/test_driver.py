"""A browser that loses a page as it opens it. The real ones do so only in races that a test cannot stage."""

import json

import pytest
import trio
import trio.testing

from pifoxd.backends.driver.browser import Driver
from pifoxd.backends.driver.profile import Storing
from pifoxd.browser.errors import BrowserRefused, PageLost
from pifoxd.common import config
from pifoxd.common.errors import ToolError
from pifoxd.policy.rules import Rules
from pifoxd.profiles import jar
from pifoxd.supervisor import adopt, child, setup
from pifoxd.supervisor.supervisor import Supervisor


@pytest.fixture
def driver(nursery, tmp_path):
    def make(*answers):
        """Each request for a page gets the next answer, as (seconds, reply)."""
        ours, theirs = trio.testing.memory_stream_pair()
        made, answers = (
            Driver(ours, nursery, Storing(tmp_path, "chromium"), Rules((), (), ()), {}),
            iter(answers),
        )
        made.closed, turn = [], trio.Lock()

        async def answer(number, seconds, reply):
            await trio.sleep(seconds)
            async with turn:
                await theirs.send_all(json.dumps({"id": number, **reply}).encode() + b"\n")

        async def plugin():
            async for data in theirs:
                for request in map(json.loads, data.splitlines()):
                    if request["op"] == "open":
                        nursery.start_soon(answer, request["id"], *next(answers))
                    elif request["op"] == "page":
                        made.closed.append(request["args"]["page"])
                    else:
                        nursery.start_soon(answer, request["id"], 0, {"result": [jar.CANARY]})

        nursery.start_soon(plugin)
        return made

    return make


NEVER, FAILS, OPENS = (1e9, {}), (0, {"error": "no such context"}), (0, {"result": 7})


@pytest.mark.parametrize("first", [NEVER, FAILS])
@pytest.mark.parametrize("spare", [False, True])
async def test_it_is_asked_again(autojump_clock, driver, first, spare):
    browser = driver(first, OPENS)
    if spare:
        await browser.cookies("pi")
        browser.prepare("pi")
    with trio.fail_after(6):
        assert await browser.open("pi") is browser.pages[7]


async def test_a_page_that_comes_late_is_closed(autojump_clock, driver):
    browser = driver((20, {"result": 6}), OPENS)
    await browser.open("pi")
    await trio.sleep(30)
    assert (list(browser.pages), browser.closed) == ([7], [6])


async def test_the_cause_is_given_in_time_and_the_next_call_tries_afresh(autojump_clock, driver):
    browser = driver(FAILS, FAILS, OPENS)
    with trio.fail_after(45), pytest.raises(BrowserRefused, match="no such context"):
        await browser.open("pi")
    assert await browser.open("pi") and browser.error is None


async def test_a_browser_that_opens_no_page_is_replaced(autojump_clock, driver):
    browser = driver(NEVER, NEVER)
    with trio.fail_after(15), pytest.raises(PageLost):
        await browser.open("pi")
    assert await browser.watch() == "the browser opened no page"


async def test_a_task_that_fails_ends_nothing_else(autojump_clock, driver):
    async def fail():
        raise KeyError

    browser = driver(OPENS)
    browser.spawn(fail)
    assert await browser.open("pi")


async def test_ports_that_are_always_taken_fail_the_start_alone(
    autojump_clock, nursery, tmp_path, monkeypatch
):
    async def nothing(*_):
        pass

    def spawn(*_, **__):
        raise child.PortTaken

    monkeypatch.setattr(adopt, "find", nothing)
    monkeypatch.setattr(adopt, "free_port", lambda port: port)
    monkeypatch.setattr(setup, "ensure", nothing)
    monkeypatch.setattr(child, "spawn", spawn)
    supervisor = Supervisor(config.LiveConfig(config.load({"PIFOX_HOME": str(tmp_path)})))
    nursery.start_soon(supervisor.run)
    with pytest.raises(ToolError, match="was taken"):
        await supervisor.browser(print, "pi")


async def test_a_change_that_went_with_its_browser_is_not_called_kept(autojump_clock, driver):
    browser = driver(OPENS)
    page = await browser.open("pi")
    page.profile.note_answer()
    browser.end("the browser exited")
    with pytest.raises(PageLost):
        await page.keep_logins()
