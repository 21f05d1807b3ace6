"""A person hands over a login: from their everyday browser, or in a window."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress

import psutil
import pytest

from tests.e2e.shop import on_disk, who
from tests.rig import OFFLINE_CHROMIUM, Tab, wait_for


@pytest.fixture
def start():
    """Starts a process, and kills it and its children after the test."""

    def end(process):
        with suppress(psutil.Error):
            for one in [process, *process.children(recursive=True)]:
                with suppress(psutil.Error):
                    one.kill()
        process.communicate()

    with ExitStack() as stack:

        def start(*command, **options):
            stack.callback(end, process := psutil.Popen(list(map(str, command)), text=True, **options))
            return process

        yield start


@pytest.mark.skipif(sys.platform != "linux", reason="it would ask the user's keychain")
@pytest.mark.parametrize("browser", ["firefox", "chrome"])
@pytest.mark.slow
def test_a_login_from_the_everyday_browser(shared_home, profile, shop, site, tmp_path, start, browser):
    home = shared_home
    env = {key: value for key, value in home.env.items() if not key.startswith(("DBUS_", "XDG_"))}
    env["HOME"] = str(tmp_path)
    quiet = {"env": env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    user = f"{browser}-user"
    elsewhere = shop("/in?user=private", "badshop.localhost")
    first = site.serve(
        "", status=302, headers={"Set-Cookie": "private=1; Max-Age=999", "Location": shop(f"/in?user={user}")}
    )
    first = first.replace(site.url, elsewhere.partition("/in")[0])
    if browser == "chrome":
        flags = [
            "--headless",
            "--password-store=basic",
            "--dump-dom",
            *["--no-sandbox"] * (os.geteuid() == 0),
        ]
        start(
            OFFLINE_CHROMIUM, *flags, f"--user-data-dir={tmp_path}/.config/google-chrome", first, **quiet
        ).wait(60)
    else:
        # It stays open, so that the login is still in the write-ahead log. Its own requests end at our site.
        (folder := tmp_path / ".config/mozilla/firefox/usual").mkdir(parents=True)
        (folder.parent / "profiles.ini").write_text(
            "[Profile0]\nName=usual\nIsRelative=1\nPath=usual\nDefault=1\n"
        )
        prefs = {"network.proxy.type": 1, "network.proxy.failover_direct": False}
        for kind in "http", "ssl":
            prefs |= {f"network.proxy.{kind}": "127.0.0.1", f"network.proxy.{kind}_port": site.port}
        prefs |= {"browser.sessionstore.interval": 100, "termsofuse.bypassNotification": True}
        lines = (f"user_pref({json.dumps(key)}, {json.dumps(value)});\n" for key, value in prefs.items())
        (folder / "user.js").write_text("".join(lines))
        firefox = shutil.which("firefox-esr") or "firefox"
        start(firefox, "--headless", "--no-remote", "--profile", folder, first, **quiet)
        wait_for(lambda: site.count(f"/done-{user}"), 60)

    def take(*more):
        command = [
            sys.executable,
            "-m",
            "pifoxctl",
            "cookies",
            "import",
            "--from",
            browser,
            "--profile",
            profile,
        ]
        return subprocess.run([*command, *more], env=env, capture_output=True, text=True)

    client = home.client(profile=profile)
    assert (done := take("--domain", "shop.localhost")).returncode == 0, done.stderr
    if browser == "firefox":  # It writes a session cookie down a moment later. Chrome's end with it.
        wait_for(lambda: "sid" in on_disk(home, profile) or not take("--domain", "shop.localhost"))
    assert f"kept={user}" in who(client, shop("/who"))[0]
    assert "private" not in on_disk(home, profile)
    assert "--domain" in take().stderr
    assert "no cookies for none.localhost" in take("--domain", "none.localhost").stderr


@pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool")
@pytest.mark.slow
def test_a_person_signs_in_through_a_window(shared_home, backend, profile, shop, site, start, fails):
    display = start(
        "Xvfb", "-displayfd", 1, "-nolisten", "tcp", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    env = shared_home.env | {"DISPLAY": f":{display.stdout.readline().strip()}"}
    env.pop("WAYLAND_DISPLAY", None)

    def person(*args):
        return subprocess.run(["xdotool", *args], env=env, capture_output=True, text=True).stdout.split()

    def machines(processes):
        found = set()
        for one in processes:
            with suppress(psutil.Error):
                if "-juggler-pipe" in one.cmdline() and f"/{profile}-" in " ".join(one.cmdline()):
                    found.add(one.environ().get("CAMOU_CONFIG_1"))
        return found

    form = site.page(
        f"<form action={shop('/in')}><input name=user style='width:99vw;height:99vh'></form>", title="Sign in"
    )
    with shared_home.client(profile=profile) as agent:
        tab = Tab(agent, shop("/who"))
        tab.js("document.cookie = 'before=1'")
        machine = machines(shared_home.tree())
        assert len(machine) == (backend == "camoufox")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        login = start(sys.executable, "-m", "pifoxctl", "login", form, "--profile", profile, env=env, **pipes)
        assert "Sign in there" in login.stdout.readline()
        with fails("locked", "A person is signing"):
            tab.snapshot()
        assert machines(login.children(recursive=True)) == machine
        window = wait_for(lambda: person("search", "--onlyvisible", "--name", "Sign in"))[0]
        person("mousemove", "--window", window, "300", "400", "windowfocus", "--sync", window, "click", "1")
        person("type", profile)
        person("key", "Return")
        wait_for(lambda: site.count(f"/done-{profile}"))
        person("key", "ctrl+w")
        assert login.wait(60) == 0
        assert login.stdout.read() == f"Profile {profile!r} has all that you did in the window.\n"
        assert who(agent, shop("/who")) == (f"before=1 kept={profile} sid={profile}", profile)
        assert not list(shared_home.path.glob("login-*"))
