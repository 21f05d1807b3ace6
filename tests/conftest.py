"""Fixtures. Most tests share one daemon and browser for each back end, and get a session of their own.

A test that has a browser runs on Chromium and on Camoufox. Mark it `also("firefox")` or `also("stock")` to run it
there as well, or `not_on("camoufox", "the reason")`. Beyond Chromium, it runs if it is in `MAIN`, or with `--all`.
"""

import re
from contextlib import ExitStack, contextmanager

import pytest
from hypothesis import settings

from pifoxctl import ToolFailed
from tests import npm
from tests.rig import CAMOUFOX, Home, Site, Tab

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")

# What runs on the other back ends in every run. Firefox costs four times what Chromium does, for a page and for a start.
MAIN = {
    "camoufox": r"right_element|test_focus|test_engine"
    r"|test_input.py::(?!test_without_the_mends|test_a_spinning)"
    r"|main_case.*(select|quill|tiptap|codemirror)|form_task|every_kind_of_step|test_dialogs|person_sees|scripts_draw"
    r"|logged_objects|only_once",
    "firefox": "form_task",
    "stock": "scripts_draw|test_extraction",
}
# These go first, so that no worker ends alone.
LONGEST = r"test_soak|test_recovery|test_pi\.py|test_logins|test_widgets|e2e.*(firefox|camoufox)"
NO_CAMOUFOX = "no Camoufox is here: run `pifoxctl setup`, or set PIFOX_TEST_CAMOUFOX to an executable"


def pytest_addoption(parser):
    parser.addoption(
        "--all", action="store_true", help="run the slow tests too, and each on every back end that it names"
    )
    parser.addoption("--apps", action="store_true", help="also install and work the real applications")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Tests that share a browser go to one worker, which starts it once."""
    left_out = []
    for item in items:
        backend = item.callspec.params.get("backend") if hasattr(item, "callspec") else None
        is_further = backend in MAIN and not re.search(MAIN[backend], item.nodeid)
        if ((is_further or item.get_closest_marker("slow")) and not config.option.all) or (
            item.get_closest_marker("apps") and not config.option.apps
        ):
            left_out.append(item)
        if backend == "camoufox" and not CAMOUFOX:
            item.add_marker(pytest.mark.skip(reason=NO_CAMOUFOX))
        for marker in item.iter_markers("not_on"):
            if marker.args[0] == backend:
                item.add_marker(pytest.mark.skip(reason=f"not on {backend}: {marker.args[1]}"))
        shares = backend in MAIN and "shared_homes" in item.fixturenames
        item.add_marker(pytest.mark.xdist_group(backend if shares else item.path.stem))
    config.hook.pytest_deselected(items=left_out)
    kept = (item for item in items if item not in left_out)
    items[:] = sorted(kept, key=lambda item: not re.search(LONGEST, item.nodeid))


def pytest_configure(config):
    config.addinivalue_line("markers", "also(*backends): run on these besides Chromium and Camoufox")
    config.addinivalue_line("markers", "slow: it starts or kills several browsers, and runs only with --all")
    config.addinivalue_line("markers", "apps: it runs only with --apps")
    config.addinivalue_line("markers", "only(*backends): it is about these alone")
    config.addinivalue_line("markers", "not_on(backend, reason): skip it there")


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        also, only = map(metafunc.definition.get_closest_marker, ("also", "only"))
        usual = ["chromium", "camoufox", *(also.args if also else ())]
        metafunc.parametrize("backend", only.args if only else usual)


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.getreports(""):
        for name, value in report.user_properties:
            if name == "figure" and report.when == "teardown":
                terminalreporter.write_line(f"{report.head_line}: {value}")
    terminalreporter.write_line(
        f"Camoufox: {CAMOUFOX}" if CAMOUFOX else f"Camoufox's cases were left out, as {NO_CAMOUFOX}."
    )


@pytest.fixture(scope="session")
def node():
    return npm.find_node()


@pytest.fixture(scope="session")
def site():
    site = Site()
    yield site
    site.close()


@pytest.fixture(scope="session")
def shared_homes():
    homes = {}
    with ExitStack() as stack:

        def get(backend):
            if backend not in homes:
                homes[backend] = stack.enter_context(Home(backend, keep_alive=1))
            return homes[backend]

        yield get


@pytest.fixture
def shared_home(shared_homes, backend):
    return shared_homes(backend)


@pytest.fixture
def client(shared_home, tmp_path):
    with shared_home.client(cwd=tmp_path) as client:
        yield client


@pytest.fixture
def open_page(client, site):
    """Opens HTML in a new tab."""
    return lambda body, **options: Tab(client, site.page(body, **options))


@pytest.fixture
def new_home():
    """Makes homes for a test that stops or kills things, or needs settings of its own."""
    with ExitStack() as stack:
        yield lambda *args, **settings: stack.enter_context(Home(*args, **settings))


@pytest.fixture
def fails():
    """`with fails("stale_ref", "words of the message"): ...`"""

    @contextmanager
    def expect(code, *words):
        with pytest.raises(ToolFailed) as caught:
            yield caught
        assert caught.value.code == code, caught.value.text
        for word in words:
            assert word in caught.value.text

    return expect
