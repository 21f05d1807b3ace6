import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest

from tests import npm
from tests.apps.applications import CodeServer, Gitea, Jupyter, Wagtail
from tests.rig import Site

WIDGETS = Path(__file__).with_name("widgets")
BUILD = "--bundle --minify --jsx=automatic --define:global=window --loader:.ttf=dataurl --loader:.png=dataurl"


def serve_widgets(package, node):
    sources = sorted({*(package / "src").glob("*.jsx"), WIDGETS / "src" / "show.jsx"})
    version = hashlib.sha256(
        b"".join(path.read_bytes() for path in [*sources, package / "package-lock.json"])
    )
    with npm.installed(package, node) as folder:
        built = folder / f"built-{version.hexdigest()[:12]}"
        if not built.exists():
            (folder / "src").mkdir(exist_ok=True)
            for path in sources:
                shutil.copy(path, folder / "src")
            command = ["node_modules/.bin/esbuild", *(f"src/{path.name}" for path in sources), *BUILD.split()]
            subprocess.run([*command, f"--outdir={built}"], cwd=folder, env=npm.with_node(node), check=True)
    site = Site(built)
    for path in sources:
        styles = (
            f"<link rel=stylesheet href={path.stem}.css>" if (built / f"{path.stem}.css").exists() else ""
        )
        site.page(f"{styles}<body><script src={path.stem}.js></script>", f"/{path.stem}")
    yield lambda name: f"{site.url}/{name}"
    site.close()


@pytest.fixture(scope="session")
def gallery(node):
    """`gallery("mui?select")` is the URL of a page with that widget."""
    yield from serve_widgets(WIDGETS, node)


@pytest.fixture(scope="session")
def further_gallery(node):
    """The same, for the libraries that only `--apps` installs."""
    yield from serve_widgets(WIDGETS.with_name("more_widgets"), node)


def running(kind):
    application = kind()
    try:
        application.start()
        yield application
    finally:
        application.close()


@pytest.fixture(scope="session")
def gitea():
    yield from running(Gitea)


@pytest.fixture(scope="session")
def wagtail():
    yield from running(Wagtail)


@pytest.fixture(scope="session")
def jupyter():
    yield from running(Jupyter)


@pytest.fixture(scope="session")
def code_server():
    yield from running(CodeServer)
