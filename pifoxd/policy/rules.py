"""Which hosts the browser may reach."""

import functools
import re

from pifoxd.common.config import Settings
from pifoxd.common.hosts import endpoint, is_loopback, pattern
from pifoxd.policy import local_files

VIEW_PORTS: set[int] = set()  # on which the live view is being served
_KNOWN = {"metadata.google.internal": "169.254.169.254", "metadata.goog": "169.254.169.254"}
_OWN_PAGES = re.compile(r"about:(blank|srcdoc|\w*error|blocked)|chrome-error:|blob:|data:|$")


class Rules:
    """Each method gives the reason for a refusal, or None."""

    def __init__(
        self,
        allow: tuple[str, ...],
        deny: tuple[str, ...],
        networks: tuple[str, ...],
        insecure: tuple[str, ...] = (),
    ) -> None:
        self._insecure = [*map(pattern, insecure)]
        self.listed = bool(allow or deny)
        self._allow, self._deny, self._networks = ([*map(pattern, one)] for one in (allow, deny, networks))
        self.covers_loopback = self.listed or any(
            one._replace(port=None).matches(host, 0) or one.domain.endswith("localhost")
            for one in self._networks
            for host in ("127.0.0.1", "::1")
        )
        self._by_lists = functools.lru_cache(1024)(self._host)

    def host(self, host: str, port: int) -> str | None:
        return _own(host, port) or self._by_lists(host, port)

    def url(self, url: str) -> str | None:
        if url.startswith(f"{local_files.ORIGIN}/"):
            return None
        if found := endpoint(url):
            return self.host(*found)
        if url.lower().startswith("http"):
            return "that is no valid host"
        return None if _OWN_PAGES.match(url) else "only http and https pages can be opened"

    def trusts(self, url: str) -> bool:
        """Whether a certificate that cannot be verified will do there."""
        found = endpoint(url)
        return bool(found and (is_loopback(found[0]) or any(one.matches(*found) for one in self._insecure)))

    def address(self, address: str, port: int) -> str | None:
        """For what a name turned out to mean."""
        return _own(address, port) or self._address(address, port)

    def _address(self, address: str, port: int) -> str | None:
        if any(one.matches(address, port) for one in self._networks):
            return f"{address} is in `blocked_networks`, which guards cloud metadata"
        if any(one.network and one.matches(address, port) for one in self._deny):
            return f"{address} is in `deny_hosts`"
        return None

    def _host(self, host: str, port: int) -> str | None:
        if any(one.matches(host, port) for one in self._deny):
            return f"{host} is in `deny_hosts`"
        if self._allow and not any(one.matches(host, port) for one in self._allow):
            return f"{host} is not in `allow_hosts`"
        return self._address(_KNOWN.get(host, host), port)


def _own(host: str, port: int) -> str | None:
    is_here = port in VIEW_PORTS and (is_loopback(host) or host in ("0.0.0.0", "::"))
    return "the live view is for people" if is_here else None


def of(settings: Settings) -> Rules:
    return _cached(
        settings.allow_hosts, settings.deny_hosts, settings.blocked_networks, settings.insecure_hosts
    )


@functools.lru_cache(4)
def _cached(*lists: tuple[str, ...]) -> Rules:
    return Rules(*lists)
