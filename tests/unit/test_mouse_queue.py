"""The queue against a model of the engine's, for the faults that the real one cannot be made to have."""

import trio
import trio.testing
from hypothesis import given
from hypothesis import strategies as st

from pifoxd.backends.driver.link import Waiter
from pifoxd.backends.driver.mouse_queue import MouseQueue
from pifoxd.browser.errors import PageLost
from pifoxd.common.changes import Changes


class Engine(Changes):
    """Takes input in order. Its argument says how long the page takes, and what else frees the queue."""

    def __init__(self, nursery):
        super().__init__()
        self.delivered, self.ended = [], False
        self.current = None
        self._turn, self._nursery = trio.StrictFIFOLock(), nursery

    def start(self, op, *, page, path, args):
        waiter = Waiter()
        self._nursery.start_soon(self._take, page, args, waiter)
        return waiter

    async def _take(self, page, args, waiter):
        async with self._turn:
            if args and not self.ended:
                seconds, remedy = args
                self.delivered.append((page, trio.current_time()))
                with trio.move_on_after(seconds) as scope:
                    self.current = remedy, scope
                    await trio.sleep_forever()
        waiter.done.set()
        self.notify()

    def apply(self, remedy):
        if works := self.current[0] == remedy or remedy == "end":
            self.current[1].cancel()
        return works

    def end(self, reason):
        self.ended = True
        self.apply("end")


class Page:
    def __init__(self, number, engine):
        self.number, self._engine = number, engine

    def check_ready(self):
        if self._engine.ended:
            raise PageLost

    def dismiss_for_others(self):
        return self._engine.apply("dismiss")

    def abandon(self):
        self._engine.apply("close")


CLICKS = st.tuples(
    st.sampled_from([0, 0.05, 1, 12]),  # after the one before
    st.sampled_from([0.5, 5, 1000]),  # the call's patience
    st.sampled_from([0.01, 2, 1e6]),  # how long it holds the queue
    st.sampled_from(["dismiss", "close", "end"]),
)


@given(st.lists(CLICKS, max_size=8))
def test_input_is_delivered_while_its_call_lasts_or_never(clicks):
    async def main():
        returned, gave_up = {}, []

        async def click(number, patience, *args):
            try:
                with trio.fail_after(patience):
                    await queue.send(Page(number, engine), "click", args)
                returned[number] = trio.current_time()
            except trio.TooSlowError:
                gave_up.append(patience)
            except PageLost:
                pass

        async with trio.open_nursery() as nursery:
            engine = Engine(nursery)
            queue = MouseQueue(engine, engine.end)
            for number, (pause, *rest) in enumerate(clicks):
                await trio.sleep(pause)
                nursery.start_soon(click, number, *rest)
        assert dict(engine.delivered) == returned
        assert 1000 not in gave_up
        assert not engine.ended or (1e6, "end") in [click[2:] for click in clicks]

    trio.run(main, clock=trio.testing.MockClock(autojump_threshold=0))
