"""Holds one page to the host rules. A page that has reached what it may not is given up whole.

Our proxy has stopped the request already, and this only says why. On an adopted server there is no proxy, and this
is what keeps an answer from a blocked network out of every result.
"""

import trio

from pifoxd.browser.activity import Event, EventName
from pifoxd.common import config, network
from pifoxd.common.errors import ToolError
from pifoxd.common.hosts import endpoint
from pifoxd.policy.rules import Rules


def refusal(reason: str) -> ToolError:
    return ToolError("blocked", f"This is not allowed: {reason}. Go elsewhere, or ask the user.")


class HostGuard:
    def __init__(self, rules: Rules, *, is_proxied: bool) -> None:
        self._is_proxied = is_proxied
        self.rules = rules
        self.reason: str | None = None
        self.forbidden_host: tuple[str, int] | None = None  # the host and port that gave the reason
        self._asked = Event()
        self._cleared: set[tuple[str, int]] = set()
        self._unresolved: set[tuple[str, int]] = set()

    def admit(self, url: str) -> None:
        if reason := self.rules.url(url):
            raise refusal(reason)

    def check(self) -> None:
        if self.reason:
            raise refusal(self.reason)

    def objects_to(self, name: EventName, event: Event) -> bool:
        """A `reached` event has an origin that answered as its `url`."""
        if name == "request" and event.main:
            self._asked = event
        elif (
            name == "finished"
            and event.error
            and event.id == self._asked.id
            and not config.has_upstream_proxy()
        ):
            # The proxy may have refused the address behind the name.
            self._unresolved.update(filter(None, [endpoint(self._asked.url)]))
        # A request for another scheme, such as mailto:, leaves the page as it is.
        asked = name in ("download", "reached") or event is self._asked
        if name == "navigated" or (asked and event.url.startswith("http")):
            found = endpoint(event.url)
            self._object(self.rules.url(event.url), found)
            if found and name != "request" and not self._is_proxied and found not in self._cleared:
                self._unresolved.add(found)
        return bool(self.reason)

    async def look_up(self) -> bool:
        """Resolves the names that may stand for a blocked address. True if one does."""

        async def one(found: tuple[str, int]) -> None:
            for address in await network.resolve(found[0]):
                self._object(self.rules.address(address, found[1]), found)
            self._unresolved.discard(found)
            self._cleared.add(found)

        while self._unresolved:
            async with trio.open_nursery() as nursery:
                for found in self._unresolved:
                    nursery.start_soon(one, found)
        return bool(self.reason)

    def _object(self, reason: str | None, host: tuple[str, int] | None) -> None:
        if reason and not self.reason:
            self.reason, self.forbidden_host = reason, host
