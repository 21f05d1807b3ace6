"""With a host list, nothing reaches a forbidden host: a loopback port, told apart by name."""

import socket
from contextlib import closing, suppress

import pytest

from pifoxctl import ToolFailed
from tests.rig import Tab, wait_for


class Tripwire:
    """A port that counts whatever connects to it."""

    def __init__(self, address="127.0.0.1"):
        self._socket = socket.create_server((address, 0))
        self._socket.setblocking(False)
        self.port = self._socket.getsockname()[1]
        self._datagrams = socket.socket(type=socket.SOCK_DGRAM)
        self._datagrams.bind(("127.0.0.1", 0))
        self._datagrams.setblocking(False)
        self.udp_port = self._datagrams.getsockname()[1]
        self._count = 0

    @property
    def count(self):
        with suppress(BlockingIOError):
            while True:
                self._socket.accept()[0].close()
                self._count += 1
        with suppress(BlockingIOError):
            self._count += bool(self._datagrams.recv(1))
        return self._count

    def close(self):
        self._socket.close()
        self._datagrams.close()


@pytest.mark.also("firefox")
@pytest.mark.slow
def test_no_request_reaches_a_forbidden_host(new_home, site, fails, backend):
    with closing(Tripwire()) as wire, closing(Tripwire()) as control:
        home = new_home(
            backend,
            allow_hosts=f"localhost,127.0.0.1:{site.port}",
            deny_hosts=f"denied.localhost,127.0.0.1:{wire.port}",
        )
        client = home.client()
        # Denied by name, not allowed, and allowed by name but denied by address.
        names = f"denied.localhost:{site.port}", f"[::ffff:127.0.0.1]:{wire.port}", f"localhost:{wire.port}"
        for url in (f"http://{name}/forbidden" for name in names):
            for tool, address in ("camofox_create_tab", url), ("web_fetch", site.redirect(url)):
                with fails("blocked", "_hosts`"):
                    client.call(tool, url=address)

        worker = site.serve(
            "fetch(location.search.slice(1)).catch(() => {}).then(() => postMessage(0))",
            mime="text/javascript",
        )
        tab = Tab(client, site.page("<button>Open</button>"))
        attempts = f"""async (host, hop) => {{
            const url = `http://${{host}}/forbidden`;
            const end = (thing) => new Promise((done) => thing.onload = thing.onerror = thing.onmessage = done);
            const add = (tag, values) => end(document.body.appendChild(Object.assign(document.createElement(tag), values)));
            navigator.sendBeacon(url);
            add('link', {{rel: 'preconnect', href: url}}), add('link', {{rel: 'prefetch', href: url}});
            add('iframe', {{src: hop}});
            document.querySelector('button').onclick = () => open(hop);
            await Promise.allSettled([
                fetch(url), fetch(hop), fetch(`https://${{host}}/`), add('img', {{src: url}}), add('script', {{src: url}}),
                end(new WebSocket(`ws://${{host}}/forbidden`)), end(new Worker(`{worker}?${{url}}`)),
            ]);
        }}"""
        resident = site.serve(f"fetch('http://localhost:{wire.port}/')", mime="text/javascript")
        tab.js(f"""await navigator.serviceWorker.register('{resident}');
            if (window.RTCPeerConnection) {{
                window.call = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.1:{wire.udp_port}'}}]}});
                call.createDataChannel(''), await call.setLocalDescription();
            }}""")
        for name in names:
            hop = site.redirect(f"http://{name}/forbidden")
            tab.js(f"({attempts})('{name}', '{hop}')")
            with suppress(ToolFailed):
                tab.call("click", selector="button")
            wait_for(lambda: site.count(hop) == 3)  # noqa: B023
        # The same kind of socket does get through to a host that is allowed.
        tab.js(f"void new WebSocket('ws://localhost:{control.port}/')")
        wait_for(lambda: control.count)
        assert (wire.count, site.count("/forbidden")) == (0, 0)

        link = Tab(client, site.page(f"<a href={hop}>Away</a>"))
        with suppress(ToolFailed):
            assert "not allowed" in link.click('"Away"')
        assert 'link "Away"' in link.snapshot()
        assert wire.count == 0


@pytest.mark.also("firefox")
def test_no_request_reaches_a_blocked_network_without_any_list(new_home, site, fails, backend):
    with closing(Tripwire("127.0.0.2")) as wire, closing(Tripwire("127.0.0.3")) as control:
        client = new_home(backend, blocked_networks="127.0.0.2").client()

        def ask_from_everywhere(host):
            code = f"fetch('http://{host}/', {{mode: 'no-cors'}}); new WebSocket('ws://{host}/')"
            worker = site.serve(code, mime="text/javascript")
            hop = site.redirect(f"http://{host}/")
            Tab(
                client,
                site.page(
                    f"<p>Here<img src={hop}><iframe src={hop}></iframe><script>{code}; new Worker('{worker}');"
                    f"new SharedWorker('{worker}'); navigator.serviceWorker.register('{worker}')</script>"
                ),
            )
            wait_for(lambda: site.count(worker) >= 2)

        ask_from_everywhere(f"127.0.0.2:{wire.port}")
        ask_from_everywhere(f"127.0.0.3:{control.port}")
        wait_for(lambda: control.count >= 8)
        with fails("blocked", "blocked_networks"):
            Tab(client, site.redirect(f"http://127.0.0.2:{wire.port}/"))
        assert wire.count == 0
