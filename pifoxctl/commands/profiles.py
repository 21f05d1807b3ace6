"""List, export or delete the profiles, which hold logins.

  pifoxctl profiles
  pifoxctl profiles export NAME FILE    as Playwright's storage state; `-` is standard output
  pifoxctl profiles delete NAME

An export signs in whoever has it. `pifoxctl cookies import` reads one back.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from pifoxctl import settings, terminal
from pifoxctl.arguments import UsageError, choice, parse
from pifoxctl.client import Client
from pifoxctl.commands.status import count
from pifoxctl.errors import NotRunning, PifoxError
from pifoxd.profiles import folders


def run(argv: list[str]) -> int:
    given = parse(argv, "profiles [ACTION] [NAME] [FILE] [--json]", __doc__)
    action = choice(given.get("action", "list"), "list", "export", "delete")
    wanted = {"list": [], "export": ["name", "file"], "delete": ["name"]}[action]
    if [key for key in ("name", "file") if key in given] != wanted:
        raise UsageError(f"usage: pifoxctl profiles {action} {' '.join(wanted).upper()}")
    home = Path(settings.home(os.environ))
    if action == "list":
        _list(home, as_json="json" in given)
    elif action == "export":
        _export(home, given["name"], given["file"])
    else:
        with Client(client="pifoxctl") as client:
            if not client.request("pifox/delete", {"profile": given["name"]})["existed"]:
                raise _unknown(given["name"])
        terminal.say(f"Deleted profile {given['name']!r}.")
    return 0


def _list(home: Path, *, as_json: bool) -> None:
    rows, cells, notes = [], [("PROFILE", "COOKIES", "STORAGE", "SAVED")], []
    for one in folders.read_all(home):
        sizes = {"cookies": len(one.cookies), "origins": len(one.origins)}
        rows.append({"name": one.name, "path": one.path, **sizes, "saved": one.saved, "damaged": one.damaged})
        saved = time.strftime("%Y-%m-%d %H:%M", time.localtime(one.saved)) if one.saved else "-"
        cells.append(
            (terminal.one_line(one.name), str(len(one.cookies)), count(len(one.origins), "site"), saved)
        )
        notes += [f"Damaged, and kept: {path}" for path in one.damaged]
    if as_json:
        terminal.say_json({"profiles": rows})
    else:
        terminal.say("\n".join([terminal.table(cells), *notes]) if rows else "No profile holds a login yet.")


def _export(home: Path, name: str, file: str) -> None:
    with suppress(NotRunning), Client(client="pifoxctl", start=False) as client:
        if client.request("pifox/save", {"profile": name})["adopted"]:
            raise PifoxError(
                "unsupported", "An adopted camofox keeps its profiles itself; export them there."
            )
    if not (folder := folders.folder(home, name)).exists():
        raise _unknown(name)
    found = folders.read(folder)
    for path in found.damaged:
        terminal.complain(f"Left out, as it is damaged: {path}")
    text = json.dumps({"cookies": found.cookies, "origins": found.origins}, indent=1)
    if file == "-":
        return print(text)
    with open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as stream:
        print(text, file=stream)
    held = f"{count(len(found.cookies), 'cookie')} and the storage of {count(len(found.origins), 'site')}"
    return terminal.say(f"Wrote {held} to {file}.")


def _unknown(name: str) -> PifoxError:
    return PifoxError("not_found", f"There is no profile {name!r}; `pifoxctl profiles` lists them.")
