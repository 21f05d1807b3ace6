"""`pifoxctl setup`: install Node, camofox and the engine ahead of their first use."""

import argparse
import shutil
import sys
from typing import TextIO

import trio

from pifoxd.common import config
from pifoxd.common.errors import ToolError
from pifoxd.supervisor.setup import Install, Progress, ensure


def run(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="pifoxctl setup",
        description="Install Node, camofox and the engine into PIFOX_CACHE, as the first tool call would. "
        "It is safe to interrupt, and a download resumes.",
    )
    parser.add_argument("--force", action="store_true", help="install again even what looks complete")
    parser.add_argument("--print-node", action="store_true", help="print only the path of Node")
    options = parser.parse_args(argv)
    try:
        settings = config.load().settings
        if settings.url and not options.print_node:
            print("PIFOX_URL names a camofox elsewhere, so there is nothing to install.")
            return 0
        found = install(settings, force=options.force)
    except (config.ConfigError, ToolError) as error:
        print(f"pifoxctl: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Run `pifoxctl setup` to go on.", file=sys.stderr)
        return 130
    if options.print_node:
        print(found.node)
    else:
        print(f"{'node':10}{found.node}\n{'camofox':10}{found.entry}")
        print(f"{settings.engine:10}{found.browser or found.env['CAMOUFOX_INSTALL_DIR']}")
        print("Ready. `pifoxctl doctor` tries it out.")
    return 0


def install(settings: config.Settings, *, force: bool = False) -> Install:
    """Runs the set-up with its progress on standard error."""
    bar = Bar(sys.stderr)
    try:
        return trio.run(lambda: ensure(settings, bar.show, force=force))
    finally:
        bar.end()


class Bar:
    """One line a step. A terminal sees it fill; a log gets a line for each quarter."""

    def __init__(self, out: TextIO) -> None:
        self._out = out
        self._shown: tuple[str, int] | None = None

    def show(self, step: Progress) -> None:
        share = step.done / step.total if step.total else 0
        figures = f" {share:4.0%}  {step.done // 10**6}/{step.total // 10**6} MB" if step.total else ""
        if self._out.isatty():
            if self._shown and self._shown[0] != step.message:
                self._out.write("\n")
            columns = shutil.get_terminal_size().columns - 1
            width = min(30, columns - len(step.message) - 22)
            bar = f" [{'#' * int(share * width):-<{width}}]" if step.total and width > 4 else ""
            self._out.write(f"\r{(step.message + bar + figures)[:columns]}\x1b[K")
        elif self._shown != (step.message, int(share * 4)):
            self._out.write(f"{step.message}{figures}\n")
        self._out.flush()
        self._shown = (step.message, int(share * 4))

    def end(self) -> None:
        if self._shown and self._out.isatty():
            self._out.write("\n")
