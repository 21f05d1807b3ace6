"""Self-signed certificates, and the user's own proxy. All other hosts are names that only that proxy knows."""

import re
import select
import shutil
import socket
import socketserver
import ssl
import threading
from contextlib import suppress

import pytest
import trustme

from pifoxctl import Client
from tests.rig import Site, Tab


@pytest.fixture(scope="module")
def secure():
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1", "dev.test", "other.test").configure_cert(context)
    site = Site(tls=context)
    yield site
    site.close()


class Proxy(socketserver.ThreadingTCPServer):
    """It tunnels to one port for names under .test, answers plain requests for them itself, and refuses all else."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), Handler)
        self.port, self.heads = port, []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class Handler(socketserver.BaseRequestHandler):
    def handle(self):
        head = self.request.recv(65536).decode()
        self.server.heads.append(head)
        if ".test" not in head.partition("\r\n")[0] or "barred" in head:
            return self.request.sendall(b"HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n")
        if not head.startswith("CONNECT"):
            return self.request.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\nBy the proxy")
        self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.port)) as site:
            other = {site: self.request, self.request: site}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)
        return None


@pytest.mark.also("firefox")
def test_a_self_signed_certificate_works_on_loopback(client, secure):
    assert "Served securely" in client.call("web_fetch", url=secure.page("Served securely")).text
    assert Tab(client, secure.page("")).js("[isSecureContext, (await fetch(location)).status]") == [True, 200]


@pytest.mark.also("firefox")
@pytest.mark.slow
def test_pages_go_by_the_users_proxy_and_only_a_named_host_may_be_self_signed(
    new_home, backend, secure, site, fails
):
    proxy = Proxy(secure.port)
    browser = {"browser": shutil.which("chromium")} if backend == "chromium" else {}
    home = new_home(backend, insecure_hosts="dev.test", **browser)
    home.env |= {
        "https_proxy": f"http://ada:pw@127.0.0.1:{proxy.server_address[1]}",
        "NO_PROXY": "spared.invalid",
    }
    client = home.client()
    secure.page("Through the tunnel", "/page")
    assert "Through the tunnel" in Tab(client, "https://dev.test/page").text
    assert "By the proxy" in Tab(client, "http://plain.test/a?b").text
    assert any(
        head.startswith("GET http://plain.test/a?b ") and "Basic YWRhOnB3" in head for head in proxy.heads
    )
    with fails("navigation_failed", "insecure_hosts"):
        Tab(client, "https://other.test/page")
    assert re.search(
        "certificate|did not load",
        Tab(client, site.page("<a href=https://other.test/page>Go</a>")).click('"Go"'),
    )
    with fails("navigation_failed", "answered 403"):
        Tab(client, "https://barred.test/")
    with fails("navigation_failed", "not found"):
        Tab(client, "https://www.spared.invalid/")
    assert "Direct" in Tab(client, site.page("Direct")).text
    assert not [head for head in proxy.heads if "spared" in head or "127.0.0.1" in head]
    with (
        Client(env=home.env | {"https_proxy": "http://127.0.0.1:1"}) as other,
        fails("blocked", "HTTPS_PROXY"),
    ):
        Tab(other, site.page(""))
    proxy.shutdown()
    proxy.server_close()
