"""Run any tool. ARGUMENTS is a JSON object of arguments, or `-` to read one from standard input.

`pifoxctl tools` lists the tools. Images are saved to private files, whose paths are printed.
"""

import os
import sys

from pifoxctl import settings, terminal
from pifoxctl.arguments import UsageError, parse
from pifoxctl.client import Client, Result
from pifoxctl.errors import PifoxError
from pifoxctl.forms import FORMS, NOTES, from_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_OPEN_PAGES = ("camofox_create_tab", "web_fetch")
SHARED = "[--session=NAME] [--profile=NAME] [--json]"


def run(argv: list[str]) -> int:
    given = parse(argv, f"call TOOL [ARGUMENTS] {SHARED}", __doc__)
    arguments = from_json(given.get("arguments", "{}"), "ARGUMENTS")
    if not isinstance(arguments, dict):
        raise UsageError('ARGUMENTS must be a JSON object, such as \'{"url": "https://example.com"}\'.')
    return _call(given["tool"], arguments, given)


def run_form(name: str, argv: list[str]) -> int:
    form = FORMS[name]
    usage = f"{name} {form.usage} {SHARED}"
    notes = [note for word, note in NOTES.items() if word in usage]
    given = parse(argv, usage, "\n".join([f"{form.summary}. This calls {form.tool}.", "", *notes]))
    arguments = {"tabId": given.get("tab"), "view": given.get("view"), **form.build(given)}
    return _call(form.tool, {key: value for key, value in arguments.items() if value is not None}, given)


def _call(tool: str, arguments: dict[str, Any], given: dict[str, str]) -> int:
    session = given.get("session") or settings.session(os.environ)
    try:
        with (
            Client(
                session, given.get("profile"), client="pifoxctl", for_browser=tool in _OPEN_PAGES
            ) as client,
            terminal.Progress() as progress,
        ):
            result = client.call_with(tool, arguments, progress)
    except PifoxError as error:
        if "json" in given:
            terminal.say_json({"error": {"code": error.code}, "text": error.text, **error.data})
        raise
    saved = any("path" in tile for tile in result.data.get("tiles", ()))
    files = [] if saved else _save_images(result)
    if "json" in given:
        terminal.say_json({"text": result.text, **result.data, **({"imageFiles": files} if files else {})})
    elif tool == "camofox_evaluate":
        _say_value(result)
    else:
        terminal.say("\n".join([result.text, *(f"Image: {file}" for file in files)]))
    return 0


def _say_value(result: Result) -> None:
    """The bare value, for a shell to use. What else happened goes to standard error."""
    value = result.data["result"]
    if isinstance(value, dict) and "$type" in value:
        return terminal.say(result.text)
    if notes := result.text.rpartition("<page>")[0].strip():
        terminal.say(notes, sys.stderr)
    return terminal.say(value) if isinstance(value, str) else terminal.say_json(value)


def _save_images(result: Result) -> list[str]:
    kinds = [part["mimeType"] for part in result.raw["content"] if part["type"] == "image"]
    if not kinds:
        return []
    folder = os.path.join(settings.home(os.environ), "artifacts")
    os.makedirs(folder, 0o700, exist_ok=True)
    files = []
    for kind, image in zip(kinds, result.images, strict=True):
        files.append(os.path.join(folder, f"image-{os.urandom(4).hex()}.{os.path.basename(kind)}"))
        with open(os.open(files[-1], os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(image)
    return files
