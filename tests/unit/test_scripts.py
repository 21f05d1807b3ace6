"""The in-page script's modules become one expression, each with a scope of its own."""

import subprocess

import pytest

from pifoxd.browser import scripts
from tests.stock_server import shared_install


def bundled(folder, **modules):
    for name, source in modules.items():
        (folder / f"{name}.js").write_text(source)
    return scripts.bundle(folder / "main.js")


def run(expression):
    return subprocess.check_output([shared_install().node, "-p"], input=expression, text=True).strip()


def test_modules_keep_their_own_names_and_run_once(tmp_path):
    code = bundled(
        tmp_path,
        shared="export const log = ['shared'];\n",
        one="import { log } from './shared.js';\nconst insert = 1;\n// A comment.\nlog.push(insert);\nexport class One {}\n",
        main="import { One } from './one.js';\nimport {\n  log,\n} from './shared.js';\n"
        "/** @type {number} */ const insert = 2;\nexport function all() {\n  return [...log, insert, One.name].join();\n}\n",
    )
    assert run(f"{code}.all()") == "shared,1,2,One"


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("import { a } from './main.js';\n", "imports itself"),
        ("export default 1;\n", "cannot be bundled"),
        ("export let changes = 1;\n", "cannot be bundled"),
        ("import * as all from './other.js';\n", "cannot be bundled"),
    ],
)
def test_what_would_run_differently_is_refused(tmp_path, source, problem):
    with pytest.raises(ValueError, match=problem):
        bundled(tmp_path, main=source)
