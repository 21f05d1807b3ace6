import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest

from tests import npm
from tests.rig import Site

WIDGETS = Path(__file__).with_name("widgets")
BUILD = "--bundle --minify --jsx=automatic --define:global=window --loader:.ttf=dataurl --loader:.png=dataurl"


@pytest.fixture(scope="session")
def gallery(node):
    """`gallery("mui?select")` is the URL of a page with that widget."""
    sources = sorted((WIDGETS / "src").glob("*.jsx"))
    version = hashlib.sha256(
        b"".join(path.read_bytes() for path in [*sources, WIDGETS / "package-lock.json"])
    )
    with npm.installed(WIDGETS, node) as folder:
        built = folder / f"built-{version.hexdigest()[:12]}"
        if not built.exists():
            shutil.copytree(WIDGETS / "src", folder / "src", dirs_exist_ok=True)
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
