import pytest

from tests.hosts.conftest import modules, new_pi  # noqa: F401
from tests.rig import Home
from tests.toolkit.openai import OpenAI


@pytest.fixture(scope="module")
def home():
    """A daemon with every part on. No test here may start its browser."""
    with Home("chromium", toolkit="shell,patch,image,desktop") as home, home.client() as keeping:
        yield home
        assert keeping.status()["server"]["state"] == "stopped"


@pytest.fixture
def client(home, tmp_path):
    with home.client(cwd=tmp_path) as client:
        yield client


@pytest.fixture
def openai(tmp_path):
    server = OpenAI(tmp_path)
    yield server
    server.close()
