"""Four real applications, installed on demand and run on loopback with nothing phoning home."""

import fcntl
import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest

from tests.rig import ROOT, free_port, wait_for

FOLDER = ROOT / ".cache" / "apps"
USER, PASSWORD = "maker", "plum-tree-4711"


def installed(name, *commands):
    """The `bin` of a folder that the commands fill, once."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (FOLDER / "lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        stamp = FOLDER / f"{name}.installed"
        if not stamp.exists() or stamp.read_text() != str(commands):
            for command in commands:
                subprocess.run(command, check=True)
            stamp.write_text(str(commands))
    return FOLDER / name / "bin"


def from_conda(name, version):
    if not shutil.which("micromamba"):
        pytest.skip(f"{name} comes from conda-forge, and micromamba is not installed")
    command = [
        "micromamba",
        "create",
        "-qy",
        "-p",
        str(FOLDER / name),
        "-c",
        "conda-forge",
        f"{name}={version}",
    ]
    return installed(name, command)


def from_pypi():
    folder = FOLDER / "python"
    packages = [str(folder / "bin" / "pip"), "install", "-q", "jupyterlab==4.7.0", "wagtail==8.1.1"]
    return installed("python", [os.path.realpath(sys.executable), "-m", "venv", str(folder)], packages)


class Application:
    """`files` is its own folder."""

    def __init__(self):
        self.files = Path(tempfile.mkdtemp(prefix="pf-app-"))
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.options = {
            "cwd": self.files,
            "env": {"PATH": os.environ["PATH"], "HOME": str(self.files), "LANG": "C.UTF-8"},
        }
        self._process = None

    def run(self, *command):
        done = subprocess.run(command, capture_output=True, text=True, **self.options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def serve(self, *command):
        with (self.files / ".log").open("w") as log:
            self._process = psutil.Popen(command, stdout=log, stderr=log, **self.options)
        wait_for(self._answers)

    def _answers(self):
        assert self._process.poll() is None, (self.files / ".log").read_text()
        with suppress(httpx.TransportError):
            return httpx.get(self.url, trust_env=False)
        return None

    def close(self):
        if self._process:
            for process in [*self._process.children(recursive=True), self._process]:
                with suppress(psutil.Error):
                    process.kill()
            self._process.wait()
        shutil.rmtree(self.files, ignore_errors=True)


class Gitea(Application):
    def start(self):
        gitea = [
            shutil.copy(from_conda("gitea", "1.25.5") / "gitea", self.files),
            "-w",
            self.files,
            "-c",
            self.files / "app.ini",
        ]
        (self.files / "app.ini").write_text(
            f"[server]\nHTTP_ADDR=127.0.0.1\nHTTP_PORT={self.port}\nROOT_URL={self.url}/\nOFFLINE_MODE=true\n"
            "DISABLE_SSH=true\n[database]\nDB_TYPE=sqlite3\n[security]\nINSTALL_LOCK=true\n"
            "[cron.update_checker]\nENABLED=false\n"
        )
        if os.getuid() == 0:  # It refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self.options |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
            for path in self.files, self.files / "app.ini":
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        self.run(*gitea, "migrate")
        account = f"--username {USER} --password {PASSWORD} --email {USER}@example.test --must-change-password=false"
        self.run(*gitea, "admin", "user", "create", *account.split())
        self.serve(*gitea, "web")

    def api(self, path, **body):
        answer = httpx.request(
            "POST" if body else "GET",
            f"{self.url}/api/v1{path}",
            json=body or None,
            auth=(USER, PASSWORD),
            trust_env=False,
            timeout=30,
        ).raise_for_status()
        return answer.json() if "json" in answer.headers["content-type"] else answer.text


class Jupyter(Application):
    def start(self):
        programs = from_pypi()
        self.options["env"] |= {"PATH": f"{programs}:{os.environ['PATH']}", "SHELL": "/bin/sh"}
        (self.files / "work").mkdir()
        self.serve(
            programs / "jupyter-lab",
            *f"--no-browser --allow-root --ip=127.0.0.1 --port={self.port} --IdentityProvider.token=".split(),
            "--ServerApp.root_dir=work",
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.extension_manager=readonly",
        )


class CodeServer(Application):
    def start(self):
        programs = from_conda("code-server", "4.114.0")
        self.options["env"] |= {
            "PATH": f"{programs}:{os.environ['PATH']}",
            "EXTENSIONS_GALLERY": "{}",
            "SHELL": "/bin/sh",
        }
        (self.files / "work").mkdir()
        settings = self.files / "data" / "User" / "settings.json"
        settings.parent.mkdir(parents=True)
        settings.write_text(json.dumps({"workbench.startupEditor": "none", "chat.disableAIFeatures": True}))
        self.serve(
            programs / "code-server",
            *f"--bind-addr 127.0.0.1:{self.port} --auth none --user-data-dir {self.files}/data".split(),
            *["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"],
        )


class Wagtail(Application):
    def start(self):
        programs = from_pypi()
        self.run(programs / "wagtail", "start", "site_", ".")
        with (self.files / "site_" / "settings" / "dev.py").open("a") as settings:
            settings.write("\nWAGTAIL_ENABLE_UPDATE_CHECK = False\nWAGTAIL_GRAVATAR_PROVIDER_URL = None\n")
        with (self.files / "home" / "models.py").open("a") as models:
            models.write(
                "\n\nfrom wagtail.fields import RichTextField\n\n\nclass Story(Page):\n"
                "    day = models.DateField(null=True, blank=True)\n    body = RichTextField(blank=True)\n"
                "    content_panels = Page.content_panels + ['day', 'body']\n"
            )
        self._manage = [programs / "python", "manage.py"]
        self.run(*self._manage, "makemigrations")
        self.run(*self._manage, "migrate")
        self.ask(f"User.objects.create_superuser('{USER}', password='{PASSWORD}').pk")
        self.serve(*self._manage, "runserver", "--noreload", f"127.0.0.1:{self.port}")

    def ask(self, expression):
        """The value of an expression over its models."""
        code = f"import json; print(json.dumps({expression}, default=str))"
        return json.loads(self.run(*self._manage, "shell", "-v0", "-c", code))
