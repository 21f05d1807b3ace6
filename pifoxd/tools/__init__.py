"""The tools. Importing a module here declares its tools; `catalog` describes them all."""

import functools
import importlib
from typing import Any

from pifoxd.tools import (  # noqa: F401
    actions,
    admin,
    chrome,
    console,
    cookies,
    downloads,
    emulate,
    extract,
    handoff,
    inspect,
    links,
    network,
    pages,
    pictures,
    records,
    request,
    route,
    script,
    traces,
    viewport,
    web,
    youtube,
)
from pifoxd.tools.registry import PART_OF, TOOLKIT, TOOLS, Tool


def of_part(part: str) -> dict[str, Tool]:
    """The tools of a part of the toolkit, which this imports."""
    if part in PART_OF.values():
        importlib.import_module(f"pifoxd.tools.parts.{part}")
    return {name: TOOLKIT[name] for name, owner in PART_OF.items() if owner == part}


@functools.cache
def catalog(parts: tuple[str, ...] = ()) -> dict[str, Any]:
    found = [*TOOLS.values(), *(tool for part in parts for tool in of_part(part).values())]
    return {
        "tools": [tool.describe() | {"group": tool.group} for tool in found],
        "default": [tool.name for tool in found if tool.listed],
    }
