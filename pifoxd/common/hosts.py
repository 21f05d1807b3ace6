"""Host names, addresses, and the patterns and sites that settings name them by."""

import functools
import re
import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

# Link-local, and the two metadata addresses that lie outside it: AWS's for IPv6, and Alibaba's.
METADATA_NETWORKS = ("169.254.0.0/16", "fe80::/10", "fd00:ec2::254", "100.100.100.200")
_NAT64 = ip_network("64:ff9b::/96")
_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")
_NUMERIC = re.compile(r"((0x[0-9a-f]*|\d+)\.){0,3}(0x[0-9a-f]*|\d+)")
_PATTERN = re.compile(r"(?:[a-z]+://)?(\*\.|\.)?(\[[^\]]+\]|[^/:]+)(?::(\d{1,5}))?/?", re.IGNORECASE)
_AUTHORITY = re.compile(r"([a-z][a-z0-9+.-]*):[/\\]*([^/\\?#]*)", re.IGNORECASE)
_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}


def host_name(text: str) -> str | None:
    """A host as a browser spells it: lower case, punycode, and an IP address in its usual form."""
    text = unquote(text).strip("[]")
    if ":" in text:
        with suppress(ValueError):
            return str(IPv6Address(text.partition("%")[0]))
        return None
    try:
        name = (text if text.isascii() else _punycode(text)).lower().removesuffix(".")
        if _NUMERIC.fullmatch(name):
            return socket.inet_ntoa(socket.inet_aton(name))
    except UnicodeError, OSError:
        return None
    return name if len(name) <= 253 and _NAME.fullmatch(name) else None


def _punycode(text: str) -> str:
    import idna  # Python's own codec has the rules of 2003, by which straße.de is strasse.de.

    labels = idna.uts46_remap(text, std3_rules=False).split(".")
    return ".".join(one if one.isascii() else f"xn--{one.encode('punycode').decode()}" for one in labels)


def within(host: str, domain: str) -> bool:
    """Whether a host is a domain or under it, by whole labels."""
    return f".{host}".endswith(f".{domain}")


def is_loopback(host: str) -> bool:
    found = address_of(host)
    return found.is_loopback if found else within(host, "localhost")


@functools.lru_cache(8192)
def site_of(host: str) -> str:
    """The part of a host that one party owns, by the public suffix list."""
    host = host.removeprefix(".")
    return host if address_of(host) or host.count(".") < 2 else _suffixes().privatesuffix(host) or host


def site_of_url(url: str) -> str:
    found = endpoint(url)
    return site_of(found[0]) if found else ""


def is_same_site(url: str, other: str) -> bool:
    """Most are on one host, and then the list need not be loaded."""
    one, two = endpoint(url), endpoint(other)
    return bool(one and two and (one[0] == two[0] or site_of(one[0]) == site_of(two[0])))


@functools.cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def address_of(host: str) -> Address | None:
    if not (":" in host or host[-1:].isdigit()):
        return None
    try:
        found = ip_address(host.strip("[]").partition("%")[0])
    except ValueError:
        return None
    if isinstance(found, IPv6Address) and (found.ipv4_mapped or found in _NAT64):
        return IPv4Address(int(found) & 0xFFFFFFFF)
    return found


def endpoint(url: str) -> tuple[str, int] | None:
    """The host and port that a browser would ask. It reads a backslash as a slash, which Python does not."""
    if (match := _AUTHORITY.match(url)) and (usual := _PORTS.get(match[1].lower())):
        with suppress(ValueError):
            parts = urlsplit(f"//{match[2]}")
            if host := host_name(parts.hostname or ""):
                return host, parts.port or usual
    return None


class Pattern(NamedTuple):
    """`example.com` with its subdomains, `*.example.com` without itself, an address or a network, or `*`."""

    domain: str = ""
    below: bool = False
    network: Network | None = None
    port: int | None = None

    def matches(self, host: str, port: int) -> bool:
        if self.port not in (None, port):
            return False
        if self.network:
            return (address := address_of(host)) is not None and address in self.network
        return not self.domain or (within(host, self.domain) and not (self.below and host == self.domain))


def pattern(text: str) -> Pattern:
    """Raises ValueError."""
    if (text := text.strip()) == "*":
        return Pattern()
    with suppress(ValueError):
        return Pattern(network=ip_network(text, strict=False))
    match = _PATTERN.fullmatch(text)
    if not match or not (host := host_name(match[2])) or not 0 < int(match[3] or 1) < 65536:
        examples = "example.com, *.example.com, localhost:3000 or 10.0.0.0/8"
        raise ValueError(f"{text[:100]!r} is not a host pattern, such as {examples}")
    port = int(match[3]) if match[3] else None
    if address := address_of(host):
        return Pattern(network=ip_network(address), port=port)
    return Pattern(host, match[1] == "*.", None, port)


def site(text: str) -> tuple[str, bool, str, int]:
    """A secret's site as scheme, whether subdomains count, host and port. Raises ValueError."""
    scheme, _, rest = text.strip().rpartition("://")
    wide, scheme = rest.startswith("*."), scheme.lower() or "https"
    found = endpoint(f"{scheme}://{rest.removeprefix('*.')}")
    if not found or scheme not in ("http", "https"):
        raise ValueError("`site` must be like example.com, *.example.com or http://localhost:3000")
    return scheme, wide, *found


def is_site(text: str, origin: str) -> bool:
    scheme, wide, host, port = site(text)
    found = endpoint(origin)
    if not found or not origin.startswith(f"{scheme}:") or found[1] != port:
        return False
    return within(found[0], host) if wide else found[0] == host
