"""A real, windowed Chromium on a screen of its own, and the person who uses it."""

import json
import os
import shutil
import subprocess
import time
from contextlib import suppress

import psutil
from PIL import ImageGrab

from tests.rig import OFFLINE_CHROMIUM, free_port, wait_for

# Each of the user's pages tells the site of its own state.
REPORTS = """<script>setInterval(() => fetch('/state', {method: 'POST', body: JSON.stringify({
  title: document.title, text: document.querySelector('textarea')?.value, visible: document.visibilityState,
  dark: matchMedia('(prefers-color-scheme: dark)').matches, answer: window.answer})}), 100)</script>"""


class UsersChrome:
    def __init__(self, folder, site):
        self.data, self.downloads, self.pages = folder / "data", folder / "Downloads", {}
        (self.data / "Default").mkdir(parents=True)
        (self.data / "Local State").write_text(
            json.dumps({"devtools": {"remote_debugging": {"user-enabled": True}}})
        )
        (self.data / "Default/Preferences").write_text(
            json.dumps({"download": {"default_directory": str(self.downloads)}})
        )
        self._screen = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-screen", "0", "1200x900x24"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "DISPLAY": f":{int(self._screen.stdout.readline())}",
        }
        self._manager = subprocess.Popen([shutil.which("openbox")], env=self._env, stderr=subprocess.DEVNULL)
        self.process = None
        site.route(self._note, "/state")

    def start(self, *urls):
        """The first is in front."""
        # It listens on the port that this file names, and otherwise on a default one.
        (told := self.data / "DevToolsActivePort").write_text(f"{free_port()}\n")
        flags = [
            "--no-first-run",
            "--force-dark-mode",
            "--password-store=basic",
            "--hide-crash-restore-bubble",
            "--start-maximized",
        ]
        flags += ["--no-sandbox", "--test-type"] * (os.geteuid() == 0)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = psutil.Popen(
            [OFFLINE_CHROMIUM, f"--user-data-dir={self.data}", *flags, *urls], env=self._env, **quiet
        )
        wait_for(lambda: "/devtools/" in told.read_text())

    def stop(self):
        with suppress(psutil.Error):
            for one in [self.process, *self.process.children(recursive=True)]:
                with suppress(psutil.Error):
                    one.kill()
        self.process.wait()

    def xdotool(self, *words):
        return subprocess.run(
            ["xdotool", *map(str, words)], env=self._env, capture_output=True, text=True
        ).stdout

    def is_asking(self):
        """Its prompt dims the page, which is white."""
        return ImageGrab.grab(xdisplay=self._env["DISPLAY"]).getpixel((600, 800))[0] < 200

    def answer(self, *, allow):
        """The prompt takes no input at first, so the person tries until it is gone."""
        wait_for(self.is_asking)
        time.sleep(1)
        self.xdotool("key", "Tab" if allow else "Shift")
        wait_for(lambda: self.xdotool("key", "space") or time.sleep(1) or not self.is_asking())

    def close(self):
        self.stop()
        for process in self._manager, self._screen:
            process.terminate()
            process.communicate()

    def _note(self, request):
        state = json.loads(request.body)
        self.pages[state["title"]] = state
        request.reply("")
