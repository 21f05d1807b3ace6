"""Holds one page to the host rules. A page that has reached what it may not is given up whole.

With a host list, the proxy has stopped the request already, and this only says why. Without one there is
no proxy, and this is what keeps an answer from a blocked network out of every result.
"""

from pifoxd.browser.activity import Event
from pifoxd.errors import ToolError
from pifoxd.policy import proxy
from pifoxd.policy.hosts import Rules, endpoint


def refusal(reason: str) -> ToolError:
    return ToolError("blocked", f"This is not allowed: {reason}. Go elsewhere, or ask the user.")


class Guard:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.reason: str | None = None
        self._asked = Event()
        self._unresolved: set[tuple[str, int]] = set()

    def admit(self, url: str) -> None:
        if reason := self.rules.url(url):
            raise refusal(reason)

    def check(self) -> None:
        if self.reason:
            raise refusal(self.reason)

    def objects_to(self, name: str, event: Event) -> bool:
        """A `reached` event has an origin that answered as its `url`, and its address as `text` if known."""
        # A request for another scheme, such as mailto:, leaves the page as it is.
        asked = name in ("download", "reached") or (name == "request" and event.main)
        if name == "navigated" or (asked and event.url.startswith("http")):
            self.reason = self.reason or self.rules.url(event.url)
        if name == "request" and event.main:
            self._asked = event
        elif name == "finished" and event.error and event.id == self._asked.id and self.rules.listed:
            # The proxy may have refused the address behind the name.
            self._unresolved.update(filter(None, [endpoint(self._asked.url)]))
        # Behind a proxy, the address is the proxy's.
        if (
            name == "reached"
            and not (self.rules.listed or proxy.upstream())
            and (found := endpoint(event.url))
        ):
            if event.text:
                self.reason = self.reason or self.rules.address(event.text, found[1])
            elif event.kind == "document":
                self._unresolved.add(found)
        return bool(self.reason)

    async def look_up(self) -> bool:
        """For a browser that does not say which address answered. True if one is blocked."""
        for host, port in list(self._unresolved):
            for address in await proxy.resolve(host):
                self.reason = self.reason or self.rules.address(address, port)
            self._unresolved.discard((host, port))
        return bool(self.reason)
