"""The JavaScript of `script/`, as expressions that a page can run.

Those files are ES modules, which no engine will load into a page for us. So each becomes a function of its own
that returns its exports. That needs no build, and allows only these forms, each at the start of a line:

    import { a, b } from './other.js';
    export function a / export async function a / export const a / export class A
"""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

FOLDER = Path(__file__).with_name("script")
_IMPORT = re.compile(r"^import (\{[\w\s,]*\}) from '([\w./]+)';$", re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async function|function|const|class) (\w+))", re.MULTILINE)
_OTHER_FORM = re.compile(r"^(import|export)\b.*", re.MULTILINE)
# A comment that has its lines to itself. Each document parses the script anew, so these are left out.
_COMMENT_LINE = re.compile(r"^ *(//.*|/\*\*((?!\*/)[\s\S])*\*/)\n", re.MULTILINE)


def resident() -> str:
    """The `api` of `main.js`, which lives as long as its document."""
    return f"{bundle(FOLDER / 'main.js')}.api"


def function(name: str) -> str:
    """The function that `tasks/NAME.js` exports as `run`."""
    return f"{bundle(FOLDER / 'tasks' / f'{name}.js')}.run"


def call(name: str, *args: object) -> str:
    """A call of that function. The arguments go in as JSON, so as data."""
    return f"{function(name)}({arguments(args)})"


def arguments(values: Sequence[object]) -> str:
    return msgspec.json.encode(values).decode()[1:-1]


@functools.cache
def bundle(entry: Path) -> str:
    """An expression that gives the exports of a module."""
    modules: dict[Path, str] = {}
    _add(entry.resolve(), modules, importers=())
    definitions = "".join(f"const module{number} = {code};\n" for number, code in enumerate(modules.values()))
    return f"(() => {{\n{definitions}return module{len(modules) - 1};\n}})()"


def _add(path: Path, modules: dict[Path, str], importers: tuple[Path, ...]) -> None:
    """Adds a module after all those that it imports."""
    if path in importers:
        raise ValueError(f"{path.name} imports itself, by way of {importers[-1].name}")
    if path in modules:
        return

    def imported(match: re.Match[str]) -> str:
        other = (path.parent / match[2]).resolve()
        _add(other, modules, (*importers, path))
        return f"const {match[1]} = module{list(modules).index(other)};"

    source = _IMPORT.sub(imported, _COMMENT_LINE.sub("", path.read_text("utf-8")))
    names = ", ".join(name for _, name in _EXPORT.findall(source))
    source = _EXPORT.sub(r"\1", source)
    if other_form := _OTHER_FORM.search(source):
        raise ValueError(f"{path.name} has a form that cannot be bundled: {other_form[0]}")
    modules[path] = f"(() => {{\n{source}return {{ {names} }};\n}})()"
