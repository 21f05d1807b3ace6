"""The worker processes, and the documents that are kept for going on."""

import sys

import pytest
import trio

from pifoxd.common.errors import ToolError
from pifoxd.fetch import pool, reader
from pifoxd.fetch.jobs import Read, Source
from pifoxd.markdown.excerpt import Excerpt, View

JOB = Read(View(), Source("html", "https://site.test/", "<p>Hello"))


async def until(condition):
    with trio.fail_after(10):
        while not condition():
            await trio.sleep(0.01)


async def test_workers_start_on_demand_and_exit_when_idle(nursery, monkeypatch):
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0.05)
    workers = pool.Pool(nursery.start_soon)
    for _ in range(2):
        assert (await workers.run(JOB, Excerpt)).text == "Hello"
        await until(lambda: workers.size == 0)


async def test_a_worker_that_dies_or_is_abandoned_harms_no_other_job(nursery, monkeypatch):
    workers = pool.Pool(nursery.start_soon)
    with monkeypatch.context() as patch:
        patch.setattr(pool, "COMMAND", [sys.executable, "-c", "input()"])
        with pytest.raises(ToolError, match="converter stopped"):
            await workers.run(JOB, Excerpt)
        await until(lambda: workers.size == 0)
        patch.setattr(pool, "COMMAND", ["sleep", "600"])
        with trio.move_on_after(0.3):
            await workers.run(JOB, Excerpt)
        await until(lambda: workers.size == 0)
    assert (await workers.run(JOB, Excerpt)).text == "Hello"


async def test_a_kept_document_is_its_owners_and_expires(nursery, tmp_path, autojump_clock):
    shelf = reader.Reader(tmp_path)
    await nursery.start(shelf.run)
    (path := tmp_path / "kept").touch()
    shelf.keep(reader.Kept(path, "me", {"url"}, None))
    assert shelf.find("me", "url")
    assert not shelf.find("you", "url")
    await trio.sleep(reader.KEPT_SECONDS + 1)
    assert not shelf.find("me", "url")
    assert not path.exists()
