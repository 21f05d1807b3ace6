"""The debugging loop, on a real Vite and React dev server with five planted faults."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from PIL import Image

from tests import npm
from tests.rig import OFFLINE_CHROMIUM, Tab, free_port, wait_for

SHOP = Path(__file__).with_name("dev_server")


@pytest.fixture(scope="module")
def project(node, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    shutil.copytree(SHOP, folder, dirs_exist_ok=True)
    with npm.installed(SHOP, node) as installed:
        shutil.copytree(installed / "node_modules", folder / "node_modules", symlinks=True)
    return folder


@pytest.fixture(scope="module")
def shop(project, node):
    url = f"http://127.0.0.1:{free_port()}"

    def is_built():
        with suppress(httpx.TransportError):
            return (
                httpx.get(f"{url}/src/main.tsx", trust_env=False).is_success
                and (project / "node_modules/.vite/deps").exists()
            )

    command = [
        node,
        "node_modules/vite/bin/vite.js",
        "--host",
        "127.0.0.1",
        "--port",
        url.rpartition(":")[2],
        "--strictPort",
    ]
    with subprocess.Popen(command, cwd=project, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(is_built)
            yield url
        finally:
            server.terminate()


def open_shop(client, shop):
    tab = Tab(client, shop)
    tab.act({"action": "wait", "text": "Radish", "timeout": 60_000})
    tab.snapshot()
    return tab


def test_five_faults_are_found_and_explained(client, shop, fails):
    tab = open_shop(client, shop)

    # An exception, in the TypeScript that was written, and the data that causes it.
    assert "Page error" in tab.click('"Add up"')
    console = tab.call("console", level="error")
    assert [place.rpartition(":")[0] for place in console.data["messages"][0]["stack"]] == [
        "/src/price.ts:7",
        "/src/price.ts:7",
        "/src/main.tsx:22",
    ]
    assert "sum + seed.price!.cents" in console.text
    [seeds] = tab.call("network", query="/api/seeds").data["requests"]
    assert '{"name":"Kale"}' in tab.call("response", id=seeds["id"]).text
    tab.call("route", url="/api/seeds", body=[{"name": "Radish", "price": {"cents": 5}}])
    tab.act({"action": "reload"}, {"action": "wait", "text": "Radish"})
    tab.snapshot()
    assert "Total: 5" in tab.click('"Add up"')

    # A request that the server refuses.
    assert 'POST "/api/orders" answered 422' in tab.click('"Order"')
    [order] = tab.call("network", failed=True, query="orders").data["requests"]
    assert tab.call("request", id=order["id"]).data["body"] == '{"quantity":"1"}'
    assert "must be a number" in tab.call("response", id=order["id"]).text

    # A button that cannot be clicked.
    with fails("not_actionable"):
        tab.click('"Use coupon"')
    [cover] = tab.call("inspect", ref=tab.ref('"Use coupon"')).data["covers"]
    assert (cover["tag"], "z-index: 3" in cover["how"]) == ("div.ribbon", True)

    # A layout that is too wide for a phone.
    assert not tab.call("inspect", selector="main").data["overflowing"]
    tab.call("emulate", device="phone")
    [wide] = tab.call("inspect", selector="main").data["overflowing"]
    assert tab.call("inspect", ref=wide["ref"]).data["markup"].startswith('<div class="seasons">')

    # A button with no name.
    [nameless] = tab.call("audit", query="button-name").data["faults"][0]["nodes"]
    assert tab.call("inspect", ref=nameless["ref"]).data["tag"] == "button.help"


def test_the_frames_of_the_dev_servers_socket_are_listed(client, shop):
    tab = open_shop(client, shop)
    [socket] = wait_for(lambda: tab.call("network", query="websocket").data["requests"])
    assert wait_for(
        lambda: 'received "{\\"type\\":\\"connected\\"}"' in tab.call("request", id=socket["id"]).text
    )


@pytest.mark.slow
def test_a_trace_becomes_an_animation_and_a_test_that_passes(shared_home, shop, project, node):
    with shared_home.client(cwd=project) as client:
        client.call("camofox_trace", action="start")
        tab = open_shop(client, shop)
        tab.act(
            {"action": "type", "on": '"User"', "text": 'Ada "A" L'},
            {"action": "type", "on": '"Password"', "text": "sow the beans"},
            {"action": "select", "on": '"Plot"', "text": "south"},
            {"action": "click", "on": '"Sign in"'},
        )
        tab.act({"action": "accept"}, {"action": "wait", "text": "of the south plot"})
        stopped = client.call("camofox_trace", action="stop", animation="pr.gif", test="shop.spec.js")
    assert "environment: PASSWORD" in stopped.text
    assert Image.open(project / "pr.gif").n_frames >= 2
    code = (project / "shop.spec.js").read_text()
    assert "beans" not in code
    assert "page.getByRole('button', { name: 'Sign in', exact: true }).click()" in code

    launch = f"{{ executablePath: '{OFFLINE_CHROMIUM}' }}"
    (project / "playwright.config.js").write_text(
        f"export default {{ timeout: 120000, use: {{ launchOptions: {launch} }} }};"
    )

    def run(password):
        command = [node, "node_modules/@playwright/test/cli.js", "test", "shop.spec.js"]
        return subprocess.run(
            command, cwd=project, env=os.environ | {"PASSWORD": password}, capture_output=True, text=True
        )

    passed = run("sow the beans")
    assert passed.returncode == 0, passed.stdout + code
    assert "1 failed" in run("another").stdout
