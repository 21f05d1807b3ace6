"""Shows that each of the soak's checks can fail, on copies of the product that are broken on purpose."""

import shutil
import tempfile
from pathlib import Path

from tests.rig import ROOT
from tests.soak import faults

SNAPSHOT = "    whole = bool(args.ref"
# For a promise: a file, a piece of it, and what replaces that.
BREAKS = [
    (
        "No action ran twice",
        "tools/script.py",
        "args.expression, MAX",
        'f"{args.expression}; {args.expression}", MAX',
    ),
    ("No form was sent", "tabs/tabs.py", "tab.is_reopened = True", "pass"),
    (
        "No action ran that was said",
        "tools/script.py",
        "    if answer.error",
        '    raise ToolError("not_found", "")\n    if answer.error',
    ),
    ("Each success was paid", "tools/script.py", "args.expression, MAX", '"1", MAX'),
    (
        "No reply went",
        "tools/pages.py",
        "for tab in call.tabs\n    ]",
        "for one in call.services.sessions for tab in one.tabs\n    ]",
    ),
    ("No tab was lost", "sessions/store.py", "    if saved.tabs or saved.next_ref > 1:", "    if False:"),
    ("No call met an internal", "tools/pages.py", SNAPSHOT, f"    1 / 0\n{SNAPSHOT}"),
    ("No session cookie", "profiles/jar.py", "or () if is_live(one)", 'or () if one["expires"] > 0'),
    ("No rotating token", "profiles/jar.py", "or () if is_live(one)", 'or () if one["expires"] < 0'),
    ("No local storage", "profiles/journal.py", "self.pending = list(reversed(state.unsettled))", "pass"),
    ("No IndexedDB", "profiles/browser_folder.py", '"Singleton*",', '"Singleton*", "Default/IndexedDB",'),
    (
        "No call outlived",
        "tools/pages.py",
        "    await call.tabs.read_titles()",
        "    with trio.CancelScope(shield=True):\n        await trio.sleep(0 if list(call.tabs) else 34)",
    ),
    ("What froze", "backends/driver/profile.py", "FROZEN_SECONDS = 8", "FROZEN_SECONDS = 16"),
    (
        "No process or temporary",
        "supervisor/process_tree.py",
        "shutil.rmtree(self.temp, ignore_errors=True)",
        "pass",
    ),
    ("The daemon's memory", "tools/pages.py", SNAPSHOT, f"    __import__('os').dup(1)\n{SNAPSHOT}"),
]
SEEDS = 4  # A fault must fall at the right moment for some.


def run():
    missed = 0
    for promise, file, old, new in BREAKS:
        with tempfile.TemporaryDirectory() as folder:
            path = shutil.copytree(ROOT / "pifoxd", Path(folder, "pifoxd")) / file
            assert path.read_text().count(old) == 1, promise
            path.write_text(path.read_text().replace(old, new))
            caught = any(_is_broken(promise, seed, folder) for seed in range(1, SEEDS + 1))
        print(f"{promise}…: {'fails, as it should' if caught else 'NEVER FAILED'}", flush=True)
        missed += not caught
    return missed


def _is_broken(promise, seed, product):
    _, broken = faults.soak(seed, 4, 11, legs=3, lasting=promise == "What froze", product=product)
    [cases] = [cases for name, cases in broken.items() if name.startswith(promise)]
    return bool(cases)
