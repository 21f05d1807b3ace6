"""Which of our own requests may follow the proxy variables."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_remote(url: str) -> bool:
    """httpx would send even a request for this machine to `HTTP_PROXY`."""
    host = urlsplit(url).hostname or ""
    try:
        return not ip_address(host).is_loopback
    except ValueError:
        return host.rpartition(".")[2] != "localhost"
