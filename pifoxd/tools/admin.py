"""Tools about PiFox itself."""

from typing import Any

import msgspec

from pifoxd.common.errors import ToolError
from pifoxd.tools.call import Call
from pifoxd.tools.registry import GROUPS, TOOLS, Args, Reply, Tool, tool


class FindTools(Args):
    query: str = ""
    group: str = ""


class Status(msgspec.Struct):
    daemon: dict[str, Any]
    server: dict[str, Any]
    chrome: str
    sessions: list[dict[str, Any]]


class ShutDown(msgspec.Struct):
    stopped: bool
    remaining: list[str]


class SwitchedOn(msgspec.Struct):
    tools: list[str]
    groups: dict[str, str]


@tool("pifox_status", "local", page_text="none")
async def status(call: Call, args: Args) -> Reply[Status]:
    """Say whether the shared browser runs, and who uses it."""
    found = Status(**call.services.status.describe(only=call.session))
    server = found.server
    facts = [server["state"], "adopted" if server["adopted"] else server["engine"]]
    if server["memory"]:
        facts.append(f"{server['memory'] >> 20} MB")
    if server["stopsIn"] is not None:
        facts.append(f"stops in {server['stopsIn']:.0f} s if idle")
    lines = [f"Browser: {', '.join(facts)}."]
    if server["error"]:
        lines.append(server["error"])
    elif server["lastExit"] and not server["lastExit"]["expected"]:
        lines.append(f"It last ended unexpectedly: {server['lastExit']['reason']}.")
    lines += [
        f"Session {one['name']}: {one['tabCount']} tabs, idle {one['idle']:.0f} s."
        for one in found.sessions[:30]
    ]
    return Reply("\n".join(lines), found)


@tool("pifox_shutdown", "move", page_text="none")
async def shutdown(call: Call, args: Args) -> Reply[ShutDown]:
    """Close this session's tabs, and stop the browser unless others are using it. It restarts on use."""
    services, session = call.services, call.session
    for tab in session.tabs:
        tab.handoff.require_free(tab.id)
    for tab in session.tabs:
        session.tabs.close(tab)
    services.idle.leave(session)
    others = [one.name for one in services.sessions if one is not session and (one.holds_pages or one.calls)]
    server = services.supervisor.server
    stopped = not others and not (server and server.adopted)
    if not others:
        await services.supervisor.stop("pifox_shutdown")
    if others:
        text = f"Closed this session's tabs. The browser stays up for: {', '.join(others[:20])}."
    else:
        text = "Closed this session's tabs. " + (
            "The browser is stopped." if stopped else "The adopted server runs on."
        )
    return Reply(text, ShutDown(stopped, others))


@tool("pifox_tools", "local", page_text="none")
async def find_tools(call: Call, args: FindTools) -> Reply[SwitchedOn]:
    """Find further browser tools: console, network, mocks, emulation, inspect, a11y, PDF, downloads,
    links, extraction, traces, YouTube, handoff. No arguments lists the groups."""
    groups = "\n".join(f"{name}: {purpose}" for name, purpose in GROUPS.items())
    if args.group and args.group not in GROUPS:
        raise ToolError("invalid_arguments", f"`group` must be one of {', '.join(GROUPS)}.")
    words = [word.removesuffix("s") for word in args.query.lower().split() if len(word) > 2]
    scores = {one: _score(one, args.group, words) for one in TOOLS.values() if not one.listed}
    found = [one for one, score in scores.items() if score and score * 2 >= max(scores.values())]
    if found and call.client.has_fixed_tools:
        text = "Run these with pifox_call:\n" + "\n".join(
            f"{one.signature}: {one.description}" for one in found
        )
    elif found:
        text = "Switched on:\n" + "\n".join(f"{one.name}: {one.description}" for one in found)
    else:
        text = f"No tool matches. The groups are:\n{groups}" if args.query else f"The groups are:\n{groups}"
    return Reply(text, SwitchedOn([one.name for one in found], GROUPS))


def _score(candidate: Tool, group: str, words: list[str]) -> int:
    score = 100 if candidate.group == group else 0
    for word in words:
        if word in f"{candidate.name} {candidate.group}":
            score += 3
        if word in candidate.description.lower():
            score += 1
    return score
