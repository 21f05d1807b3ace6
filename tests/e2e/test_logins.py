"""Getting signed in, and staying so."""

import json
from contextlib import suppress

import psutil
import pytest

from pifoxctl import ToolFailed
from pifoxd.profiles import folders
from tests.e2e.shop import on_disk, saved, signed, who
from tests.rig import Tab, alive, wait_for

MANY = 20_000


@pytest.fixture
def home(own_homes, backend):
    return own_homes(backend)


@pytest.mark.also("firefox", "stock")
@pytest.mark.slow
def test_a_cookie_file_signs_in(shared_home, backend, profile, shop, tmp_path, fails):
    (tmp_path / "cookies.txt").write_text(
        "\ufeff.shop.localhost\ttrue\t/\tfalse\t4102444800000\twide\t1\r\n"
        "hush, this is no cookie\r\n"
        "#HttpOnly_shop.localhost\tFALSE\t/\tFALSE\t\tbrief\t2\r\n"
        "shop.localhost\tFALSE\t/\tFALSE\t1000000000\tstale\thush\r\n"
        ".badshop.localhost\tTRUE\t/\tFALSE\t0\tforeign\thush\r\n"
        "shop.localhost\tFALSE\t/\tFALSE\t0\tblank\r\n"
        + "shop.localhost\tFALSE\t/sub\tFALSE\t0\t__Host-odd\thush\r\n"
        * (backend in ("chromium", "stock"))
    )
    with shared_home.client(profile=profile, cwd=tmp_path) as client:
        done = client.call("camofox_import_cookies", cookiesPath="cookies.txt", domainSuffix="shop.localhost")
        assert done.text == (
            "Imported 3 cookies. Left out 1 of other domains. 1 expired: line 4. "
            "1 refused (unreadable): line 2."
            + " 1 refused (not kept by the browser): line 7."
            * (backend in ("chromium", "stock"))
        )
        assert "hush" not in json.dumps(done.data)
        assert who(client, shop("/who"))[0] == "blank= brief=2 wide=1"
        assert who(client, shop("/who", "www.shop.localhost"))[0] == "wide=1"
        assert who(client, shop("/who", "badshop.localhost"))[0] == ""
        if backend != "stock":
            assert on_disk(shared_home, profile) == {"wide": "1", "brief": "2", "blank": ""}
        (tmp_path / "key").write_text("hush\nhush\n")
        with fails("invalid_arguments", "lines 1, 2") as caught:
            client.call("camofox_import_cookies", cookiesPath=str(tmp_path / "key"))
        assert "hush" not in caught.value.text


@pytest.mark.slow
def test_paths_and_a_large_jar(new_home, backend, shop, site, tmp_path, fails):
    home = new_home(backend)
    home.env["HOME"] = str(tmp_path)
    (own := tmp_path / ".camofox/cookies").mkdir(parents=True)
    (work := tmp_path / "work").mkdir()
    for path, name in (
        (own / "a", "shadowed"),
        (work / "a", "near"),
        (own / "b", "own"),
        (tmp_path / "c", "home"),
    ):
        path.write_text(f"shop.localhost\tFALSE\t/\tFALSE\t0\t{name}\t1\n")
    client = home.client(cwd=work)
    for path in "a", "b", "~/c":
        client.call("camofox_import_cookies", cookiesPath=path)
    assert set(on_disk(home, "pi")) == {"near", "own", "home"}
    with fails("invalid_arguments", str(work / "d"), str(own / "d")):
        client.call("camofox_import_cookies", cookiesPath="d")

    many = (f"www.s{n // 5}.localhost\tFALSE\t/\tFALSE\t4102444800\tc{n % 5}\t{n}\n" for n in range(MANY))
    (work / "many").write_text("".join(many))
    assert home.ctl("cookies", "import", "many", cwd=work).stdout == f"Imported {MANY} cookies.\n"
    client.request("pifox/stop")
    # The last site's cookies come back ahead of the others, and a stop in the middle loses none.
    assert f"c4={MANY - 1}" in who(client, shop("/who", f"www.s{MANY // 5 - 1}.localhost"))[0]
    link = Tab(client, site.page(f"<a href={shop('/who', 'www.s2000.localhost')}>Go</a>"))
    assert "c0=10000" in link.click('"Go"')
    # Using more of them than Chromium holds makes it drop others, and those stay in the profile.
    asks = f"[...Array(300).keys()].map(n => fetch(`{shop('/who', 'www.s${n + 900}.localhost')}`, {{mode: 'no-cors'}}))"
    Tab(client, shop("/who")).js(f"await Promise.all({asks}); document.cookie = 'near=; Max-Age=0'")
    wait_for(lambda: "near" not in on_disk(home, "pi"))
    for n in 0, 200, 400:
        assert who(client, shop("/who", f"www.s{n}.localhost"))[0].count("=") == 5
    client.request("pifox/stop")
    assert json.loads(home.ctl("profiles", "--json").stdout)["profiles"][0]["cookies"] == MANY + 2


VICTIMS = {
    "pages": lambda home: home.pages(),
    "network": lambda home: home.processes("NetworkService"),
    "storage": lambda home: home.processes("StorageService"),
    "browser": lambda home: [home.browser()],
    "server": lambda home: home.tree()[:1],
    "daemon": lambda home: [home.daemon()],
    "all": lambda home: [home.daemon(), *home.tree()],
}


@pytest.mark.also("firefox")
@pytest.mark.slow
def test_a_login_outlives_a_kill_of_any_process(home, profile, shop, backend):
    victims = {"chromium": list(VICTIMS), "camoufox": ["pages", "browser", "all"], "firefox": ["all"]}[
        backend
    ]
    client = home.client(profile=profile)

    def visit():
        with suppress(ToolFailed):  # A call may meet the crash before the news of it.
            return who(client, shop("/who"))

    for victim in victims:
        Tab(client, shop(f"/in?user={victim}"))
        saved(home, profile, victim)
        doomed = VICTIMS[victim](home)
        assert doomed, victim
        for process in doomed:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        wait_for(lambda: not any(map(alive, doomed)))  # noqa: B023
        if victim in ("network", "storage"):  # The browser lives on, and the loss is found at the next save.
            wait_for(lambda: visit() == signed(victim))  # noqa: B023
        assert wait_for(visit) == signed(victim), victim
        saved(home, profile, victim)
    for path in [home.path, *home.path.rglob("*")]:
        if not (path.is_socket() or path.parent.is_relative_to(folders.folder(home.path, profile) / backend)):
            assert path.stat().st_mode & 0o777 == (0o700 if path.is_dir() else 0o600), path


@pytest.mark.slow
def test_an_idle_stop_keeps_a_login_and_damage_is_set_aside(new_home, backend, shop, site):
    home = new_home(backend, idle_shutdown_ms=300)
    client = home.client()

    def idle():
        wait_for(lambda: client.status()["server"]["state"] == "stopped")

    Tab(client, shop("/in?user=ann"))
    idle()
    assert who(client, shop("/who")) == signed("ann")
    idle()

    folder = folders.folder(home.path, "pi")
    files = [folder / "cookies.json", *folder.glob("storage/*")]
    assert [json.loads(path.read_text()).keys() - {"version", "profile"} for path in files] == [
        {"cookies"},
        {"origin", "localStorage"},
    ]
    (home.path / "config.toml").write_text("keep_alive = true")
    client.request("pifox/reload")
    damage = [files[0].read_text()[:-9], '{"version": 2}']
    for path, text in zip(files, damage, strict=True):
        path.write_text(text)
    assert Tab(client, shop("/in?user=bob")).text.count("could not be read") == 2
    saved(home, "pi", "bob")
    aside = [next(path.parent.glob(f"{path.name}.damaged-*")) for path in files]
    assert [path.read_text() for path in aside] == damage
    listed = home.ctl("profiles").stdout
    assert all(str(path) in listed for path in aside)

    files[0].unlink()
    files[0].mkdir()  # so that no save can succeed
    assert "could not be saved" in Tab(client, shop("/in?user=cy")).text
    files[0].rmdir()
    saved(home, "pi", "cy")


@pytest.mark.also("firefox")
@pytest.mark.slow
def test_saving_is_unseen_and_follows_pages_that_leave(shared_home, backend, profile, shop, site):
    asked = site.count("/robots.txt")
    with shared_home.client(profile=profile) as client:
        tab = Tab(client, shop("/in?user=ann"))
        # In stock Firefox, any page that opens takes the focus.
        events = ["visibilitychange", "storage", *["blur"] * (backend != "firefox")]
        tab.js(
            f"window.log = []; for (const name of {events}) addEventListener(name, () => log.push(name), true)"
        )
        hop = site.page(f"<script>localStorage.hop = 'é😀'; location = '{site.page('There')}'</script>")
        Tab(client, hop.replace("127.0.0.1", "hop.localhost")).call("close_tab")
        tab.js("log.length = 0; document.cookie = 'kept=; Max-Age=0'; localStorage.clear()")
        wait_for(lambda: on_disk(shared_home, profile) == {"sid": "ann", "hop": "é😀"})
        assert tab.js("[log, 'pifoxReport' in window]") == [[], False]
        assert site.count("/robots.txt") == asked


@pytest.mark.slow
def test_nothing_crosses_between_profiles(home, profile, shop, tmp_path, fails):
    first, other = home.client(profile=profile), home.client(profile=profile.upper())
    once, twice = home.client("once", profile="throwaway"), home.client(profile="throwaway")
    Tab(first, shop("/in?user=ann"))
    assert who(once, shop("/who")) == ("", None)
    Tab(once, shop("/in?user=bob"))
    assert who(other, shop("/who")) == who(twice, shop("/who")) == ("", None)
    assert (who(first, shop("/who")), who(once, shop("/who"))) == (signed("ann"), signed("bob"))
    once.request("pifox/release")
    assert who(once, shop("/who")) == ("", None)

    file = tmp_path / "state.json"
    assert "2 cookies and the storage of 1 site" in home.ctl("profiles", "export", profile, file).stdout
    assert file.stat().st_mode & 0o777 == 0o600
    assert home.ctl("profiles", "export", profile, file).returncode == 1, "it never overwrites"
    listed = home.ctl("profiles").stdout
    assert profile in listed and "throwaway" not in listed

    (tmp_path / "link").symlink_to(folders.folder(home.path, profile) / "cookies.json")
    with fails("blocked", "only a person"):
        other.call("camofox_import_cookies", cookiesPath=str(tmp_path / "link"))
    assert home.ctl("cookies", "import", file, "--profile", other.profile).returncode == 0
    assert who(other, shop("/who")) == signed("ann")

    assert home.ctl("profiles", "delete", profile).returncode == 0
    assert not folders.folder(home.path, profile).exists()
    assert (who(first, shop("/who")), who(other, shop("/who"))) == (("", None), signed("ann"))
    assert "no profile" in home.ctl("profiles", "delete", "../..").stderr
