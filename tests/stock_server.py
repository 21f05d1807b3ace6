"""An unmodified camofox on Chromium, as a user might run it beside PiFox."""

import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import trio

from pifoxd.common import config
from pifoxd.supervisor.setup import ensure
from tests.rig import CACHE, CAMOUFOX, IS_PYTEST, OFFLINE_CHROMIUM, ROOT, free_port, wait_for


def shared_install(engine="chromium"):
    browser = CAMOUFOX if engine == "camoufox" else None
    settings = config.Settings(home=CACHE, cache=CACHE, socket=CACHE, engine=engine, browser=browser)
    return trio.run(ensure, settings, lambda progress: None)


class StockServer:
    """Keywords are camofox's own variables."""

    def __init__(self, port=None, engine="chromium", **variables):
        self.port = int(port or free_port())
        self.url = f"http://127.0.0.1:{self.port}"
        self.path = Path(tempfile.mkdtemp(prefix="pf-stock-"))
        install = shared_install(engine)
        swap = ["--import", (ROOT / "tests/stock-engine.mjs").as_uri()] if engine == "chromium" else []
        env = install.env | {
            "HOME": self.path,
            "TMPDIR": self.path,
            "STOCK_BROWSER": ROOT / "tests/lean-chromium" if IS_PYTEST else OFFLINE_CHROMIUM,
            "CAMOFOX_BIND_HOST": "127.0.0.1",
            "CAMOFOX_PORT": str(self.port),
            "CAMOFOX_CRASH_REPORT_ENABLED": "false",
        }
        with (self.path / "log").open("wb") as log:
            self.process = psutil.Popen(
                [install.node, *swap, install.entry],
                env=env | variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        key = variables.get("CAMOFOX_ACCESS_KEY")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.http = httpx.Client(base_url=self.url, trust_env=False, headers=headers, timeout=60)
        wait_for(self._answers, 60)

    def _answers(self):
        assert self.process.poll() is None, self.log()
        with suppress(httpx.HTTPError):
            return self.http.get("/health")

    def log(self):
        return (self.path / "log").read_text()

    def tabs(self, profile="pi"):
        return self.http.get("/tabs", params={"userId": profile}).json()["tabs"]

    def close(self):
        self.http.close()
        with suppress(psutil.Error):
            for process in [self.process, *self.process.children(recursive=True)]:
                with suppress(psutil.Error):
                    process.kill()
        self.process.wait()
        shutil.rmtree(self.path, ignore_errors=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
