"""The tools. Importing a module here declares its tools; `catalog` describes them all."""

import functools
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
from pifoxd.tools.registry import TOOLS


@functools.cache
def catalog() -> dict[str, Any]:
    return {
        "tools": [tool.describe() | {"group": tool.group} for tool in TOOLS.values()],
        "default": [tool.name for tool in TOOLS.values() if tool.listed],
    }
