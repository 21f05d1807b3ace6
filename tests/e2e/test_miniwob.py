"""A few MiniWoB++ tasks, solved from tool results alone. `python -m tests.bench.miniwob` runs all 29."""

import pytest

from tests.bench import miniwob
from tests.bench.agent import Agent
from tests.rig import Site


@pytest.fixture(scope="module")
def tasks():
    folder = miniwob.pages()
    site = Site(folder)
    yield site, folder
    site.close()


@pytest.mark.parametrize(
    "task", ["login-user-popup", "click-menu", "drag-items", "email-inbox", "social-media"]
)
def test_a_task_is_solved(client, tasks, task):
    assert miniwob.episode(Agent(client), *tasks, task, seed=1) is True
