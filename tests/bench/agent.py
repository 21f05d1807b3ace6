"""A scripted agent that knows a page only from the text of tool results, and the bill for its calls."""

import argparse
import json
import re
from pathlib import Path
from typing import NamedTuple

from pifoxctl import ToolFailed
from tests.rig import ENGINE, Home, Site

_TEXT = r'"(?:[^"\\]|\\.)*"'
_LINE = re.compile(
    rf"(?P<role>[a-z]*) ?(?P<name>{_TEXT})?(?: ?\[(?P<ref>e\d+)\])?(?P<state>.*?)"
    rf"(?: ?= (?P<value>{_TEXT}))?(?: ?hint (?P<hint>{_TEXT}))?(?: ?in (?P<context>{_TEXT}))?"
    r"(?: options .*| to .*)?"
)
# Some of the pages embed other sites.
_ONLY_HERE = {"Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"}


class Line(NamedTuple):
    role: str
    name: str
    ref: str
    state: list[str]
    value: str
    hint: str
    context: str


def parse(result):
    """The lines that a snapshot shows, or that a diff adds or changes."""
    found = []
    for row in result.partition("<page>\n")[2].partition("\n</page>")[0].split("\n"):
        if row.startswith("- ") or not (row := row.lstrip("+~… ")):
            continue
        part = _LINE.fullmatch(row).groupdict("")
        part |= {key: json.loads(part[key] or '""') for key in ("name", "value", "hint", "context")}
        found.append(Line(**part | {"role": part["role"] or "text", "state": part["state"].split()}))
    return found


class Agent:
    def __init__(self, client, *, verbose=False):
        self.client, self._verbose = client, verbose
        self.calls = self.bytes = 0
        self.said = ""  # the last result
        self.lines = []  # and its lines
        self._earlier = []

    def _call(self, tool, **arguments):
        self.calls += 1
        try:
            self._read(self.client.call(tool, **arguments).text, arguments)
        except ToolFailed as error:
            self._read(error.text, arguments)
            raise

    def _read(self, text, arguments):
        if self._verbose:
            print(f">>> {json.dumps(arguments)[:300]}\n{text}")
        self.bytes += len(text.encode())
        self._earlier = self.lines + self._earlier
        self.said, self.lines = text, parse(text)

    def look(self, **arguments):
        self._call("camofox_snapshot", screenshot=False, **arguments)

    def do(self, *steps):
        self._call("camofox_act", steps=steps)

    def all(self, role=None, name=None, **parts):
        """In the last result. `name` must match whole, and any other part by a piece."""
        return [line for line in self.lines if _fits(line, role, name, parts)]

    def one(self, role=None, name=None, **parts):
        """The first in the newest result that has one."""
        for line in self.lines + self._earlier:
            if _fits(line, role, name, parts):
                return line
        raise LookupError(f"no {role or 'line'} {name!r} {parts or ''} was shown")

    def read(self, pattern):
        """The groups of the first line in the last result whose words match."""
        for line in self.lines:
            if match := re.search(pattern, line.name):
                return match.groups()
        raise LookupError(f"no line says {pattern!r}")


def _fits(line, role, name, parts):
    return (
        role in (None, line.role)
        and name in (None, line.name)
        and all(piece in getattr(line, key) for key, piece in parts.items())
    )


def step(action, line=None, text=None, **more):
    return {"action": action, "ref": line and line.ref, "text": text, **more}


def click(line):
    return step("click", line)


def fill(line, text):
    return step("type", line, text)


def press(key, line=None):
    return step("press", line, key)


def serve(site, folder, page):
    """The address of a page in the site's folder, kept from reaching any other host."""
    return site.serve((Path(folder) / page).read_bytes(), f"/{page}", headers=_ONLY_HERE)


def options(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--engine", default=ENGINE, choices=["chromium", "firefox", "camoufox"])
    parser.add_argument("--only", nargs="+", metavar="TASK")
    parser.add_argument("--verbose", action="store_true", help="print every call and result")
    return parser


def run(given, folder, tasks, episode, seeds=(0,)):
    """Prints a row for each task, with the mean calls and bytes of an episode. Gives the exit status."""
    site, everything = Site(folder), []
    try:
        with Home(given.engine, keep_alive=1) as home:
            print(f"{'task':30} solved  calls  bytes")
            for task in given.only or tasks:
                results = []
                for seed in seeds:
                    with home.client() as client:
                        agent = Agent(client, verbose=given.verbose)
                        try:
                            solved = episode(agent, site, folder, task, seed)
                        except (ToolFailed, LookupError, StopIteration, ValueError) as error:
                            print(f"  {task}, seed {seed}: {error!r:.300}")
                            solved = False
                    results.append((solved, agent.calls, agent.bytes))
                _row(task, results)
                everything += results
    finally:
        site.close()
    _row("all", everything)
    return int(not all(solved for solved, *_ in everything))


def _row(name, results):
    solved, calls, size = map(sum, zip(*results, strict=True))
    count = len(results)
    print(f"{name:30} {f'{solved}/{count}':>7} {calls / count:5.1f} {size / count:6.0f}", flush=True)
