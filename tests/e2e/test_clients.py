"""Each client has its own settings, and a ref means one thing in a session."""

import json
import subprocess
import sys

import pytest

from pifoxctl import Client
from tests.rig import Tab, alive, wait_for


@pytest.mark.slow
def test_a_client_has_nothing_of_the_one_that_started_the_daemon(new_home, site, tmp_path, fails):
    home = new_home("chromium")
    (tmp_path / "offer.txt").write_text("offer")
    secrets = json.dumps({"shop": {"site": site.url, "value": "hush-hush"}})
    own = {"PIFOX_USER_ID": "work", "PIFOX_SECRETS": secrets, "PIFOX_UPLOAD_FOLDERS": str(tmp_path)}
    page = site.page("<input type=password aria-label=Pin><input type=file aria-label=File>")
    secret = {"action": "type", "on": "Pin", "text": "shop", "secret": True}
    upload = {"action": "upload", "on": "File", "text": str(tmp_path / "offer.txt")}
    with Client(env=home.env | own) as starter, home.client() as other:
        assert (starter.profile, other.profile) == ("work", "pi")
        Tab(starter, page).act(dict(secret), dict(upload))
        tab = Tab(other, page)
        with fails("invalid_arguments", "no secret of that name"):
            tab.act(dict(secret))
        with fails("blocked", "upload_folders"):
            tab.act(dict(upload))

    unseen = site.page("Here")
    for name, value in ("PROXY_HOST", "127.0.0.1"), ("PIFOX_ENGINE", "firefox"):
        with Client(env=home.env | {name: value}) as late, fails("blocked", name):
            late.call("web_fetch", url=unseen)
    assert site.count(unseen) == 0


def test_a_ref_never_lands_in_another_tab(new_home, site, fails):
    home = new_home("chromium")
    client = home.client("cli")
    first, second = (
        Tab(client, site.page(f"<button onclick='n++'>{name}</button><script>n = 0</script>"))
        for name in "AB"
    )
    client.call("camofox_click", ref=first.ref("button"))
    with fails("stale_ref"):
        second.call("click", ref=first.ref("button"))
    assert (first.js("n"), second.js("n")) == (1, 0)

    for tab in first, second:
        tab.call("close_tab")
    daemon = home.daemon()
    client.request("pifox/exit")
    wait_for(lambda: not alive(daemon))
    Tab(client, site.page("<button>Delete project</button>"))
    with fails("stale_ref"):
        client.call("camofox_click", ref=first.ref("button"))


@pytest.mark.slow
def test_a_home_has_one_daemon(new_home, site):
    home = new_home("chromium")
    tab = Tab(home.client(), site.page("<script>n = 1</script>Here"))
    env = home.env | {"PIFOX_SOCKET": str(home.path / "other.sock")}
    second = subprocess.run(
        [sys.executable, "-m", "pifoxd"], env=env, capture_output=True, text=True, timeout=60
    )
    assert (second.returncode, "another daemon has the home" in second.stderr) == (2, True)
    assert tab.js("n") == 1


@pytest.mark.only("chromium")
def test_a_picture_replaces_no_file_outside_the_folder(open_page, client, tmp_path_factory, fails):
    path, tab = tmp_path_factory.mktemp("outside") / "logo.png", open_page("Here")
    tab.call("screenshot", savePath=str(path))
    with fails("blocked", "outside"):
        tab.call("screenshot", savePath=str(path))
    [listed] = [one for one in client.request("tools/list")["tools"] if one["name"] == "camofox_screenshot"]
    assert not listed["annotations"]["readOnlyHint"]


def test_a_failed_import_is_json_too(new_home):
    done = new_home("chromium").ctl("cookies", "import", "/no/such/file", "--json")
    assert json.loads(done.stdout)["error"]["code"] == "invalid_arguments"
