"""The `desktop` part."""

import re
import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Literal, NamedTuple

import msgspec
import trio
from msgspec import Meta

from pifoxd.common.errors import ToolError
from pifoxd.common.quote import fence, quote
from pifoxd.sessions import grants
from pifoxd.snapshot import items, render
from pifoxd.snapshot.items import Item, Outline
from pifoxd.snapshot.view import Shown
from pifoxd.tabs.report import RESULT_BYTES, SNAPSHOT_BYTES
from pifoxd.toolkit import needs
from pifoxd.toolkit.desktop import launchers, messages
from pifoxd.toolkit.desktop.displays import Desktop, Display, Seen
from pifoxd.toolkit.desktop.messages import Answer, App
from pifoxd.tools.call import Call
from pifoxd.tools.registry import Reply, ToolkitArgs, tool

USERS = "@"  # starts the name of an application on the user's own display
_BUTTONS: dict[str, messages.Button] = {"l": "left", "m": "middle", "r": "right"}
_DIRECTIONS: dict[str, messages.Direction] = {"u": "up", "d": "down", "l": "left", "r": "right"}
Name = Annotated[str, Meta(pattern=r"^[^\x00]+$", max_length=4000)]
Element = Annotated[str, Meta(description="A ref, such as e12")]


class InApp(ToolkitArgs):
    app: Name


class State(ToolkitArgs):
    app: Annotated[
        Name, Meta(description="A running one's name; else an installed one's, or a command, to start it")
    ]
    disable_diff: bool = msgspec.field(default=False, name="disableDiff")
    element_index: Annotated[str, Meta(description="A part or an element to show in full")] = ""
    screenshot: bool = True


class At(InApp, kw_only=True):
    element_index: Element = ""
    x: Annotated[float, Meta(ge=0, le=100_000, description="In the last screenshot")] | None = None
    y: Annotated[float, Meta(ge=0, le=100_000)] | None = None


class Click(At):
    mouse_button: Literal["left", "right", "middle", "l", "r", "m"] = "left"
    click_count: Annotated[int, Meta(ge=1, le=3)] = 1


class Scroll(At):
    direction: Literal["up", "down", "left", "right", "u", "d", "l", "r"]
    pages: Annotated[float, Meta(gt=0, le=100)] = 1


class Type(InApp):
    text: Annotated[str, Meta(pattern=r"^[^\x00]+$", max_length=1_000_000)]


class Press(InApp):
    key: Annotated[str, Meta(min_length=1, max_length=1000, description="As for xdotool: Return, ctrl+s")]


class Listed(msgspec.Struct):
    running: list[str]
    installed: list[str]


class Shows(msgspec.Struct):
    app: str
    state: str


class _Target(NamedTuple):
    display: Display
    app: App
    name: str
    seen: Seen


@tool("computer_use_list_apps", "read", deadline=60, page_text="none")
async def list_apps(call: Call, args: ToolkitArgs) -> Reply[Listed]:
    """List the applications on this session's private Linux desktop, those that it can start, and those of the
    user's own that it has been granted."""
    desktop, running = _desktop(call), []
    if display := desktop.private:
        running += _names(await display.running())
    if granted := call.services.grants.apps_of(call.session.name):
        own = await (await _display(call, is_users=True)).running()
        running += [USERS + name for name in _names([app for app in own if app.name.casefold() in granted])]
    installed = sorted(await trio.to_thread.run_sync(launchers.installed, call.client.environment))
    rows = [
        f"Running: {', '.join(map(quote, running)) or 'none'}",
        f"Installed: {', '.join(map(quote, installed)) or 'none'}",
    ]
    advice = f"computer_use_get_app_state starts one, or any command. The user's own are named {USERS}NAME, and need a grant."
    return Reply(f"{fence('\n'.join(rows))}\n{advice}", Listed(running, installed))


@tool("computer_use_get_app_state", "act", deadline=90, page_text="none")
async def get_app_state(call: Call, args: State) -> Reply[Shows]:
    """Show an application's elements, or what has changed since the last result, and a screenshot."""
    async with _target(call, args.app, may_start=True) as target:
        answer = await target.display.ask(messages.Look(target.app, args.screenshot))
        view, found = target.seen.view, answer.items or []
        if args.element_index:
            part = view.refs.meaning(_ref(args.element_index))
            found = items.spelt_out(found, part.id) if isinstance(part, Item) else found
            shown = view.expand(items.outline(found), part, 0, SNAPSHOT_BYTES)
        elif args.disable_diff:
            shown = view.first(items.outline(found), SNAPSHOT_BYTES)
        else:
            shown = view.changes(items.outline(found), SNAPSHOT_BYTES)
        target.seen.box = answer.box or target.seen.box
    reply = _reply(target, f"Application {quote(target.name)}.", shown, answer)
    reply.images = [("image/jpeg", answer.picture)] if answer.picture else []
    return reply


@tool("computer_use_click", "act", page_text="none")
async def click(call: Call, args: Click) -> Reply[Shows]:
    """Click an element, or else a point. Gives what changed."""
    if not args.element_index and args.x is None:
        raise ToolError("invalid_arguments", "Give `element_index`, or `x` and `y`.")
    async with _target(call, args.app) as target:
        node, point, what = await _place(target, args)
        request = messages.Click(
            _BUTTONS[args.mouse_button[0]], args.click_count, app=target.app, node=node, point=point
        )
        return await _act(call, target, request, f"Clicked {what}.")


@tool("computer_use_scroll", "act", page_text="none")
async def scroll(call: Call, args: Scroll) -> Reply[Shows]:
    """Turn the wheel over an element, a point or the largest pane. Gives what came into view."""
    async with _target(call, args.app) as target:
        node, point, _ = await _place(target, args)
        direction = _DIRECTIONS[args.direction[0]]
        request = messages.Scroll(direction, args.pages, app=target.app, node=node, point=point)
        return await _act(call, target, request, f"Turned the wheel {direction}.")


@tool("computer_use_type_text", "act", page_text="none")
async def type_text(call: Call, args: Type) -> Reply[Shows]:
    """Type into the field that has the focus, at its caret or over its selection, and read it back."""
    async with _target(call, args.app) as target:
        await _look(target)
        return await _act(call, target, messages.Type(args.text, app=target.app), "")


@tool("computer_use_press_key", "act", page_text="none")
async def press_key(call: Call, args: Press) -> Reply[Shows]:
    """Press a key or a combination. Gives what changed."""
    async with _target(call, args.app) as target:
        await _look(target)
        return await _act(
            call, target, messages.Press(args.key, app=target.app), f"Pressed {quote(args.key, 60)}."
        )


def _desktop(call: Call) -> Desktop:
    if problem := needs.of_desktop(call.client.environment, is_private=False):
        raise ToolError("unsupported", f"The desktop cannot work: {problem}.")
    return call.session.holdings.of(
        "desktop", lambda: Desktop(call.services.background.nursery, call.session.numbering)
    )


async def _display(call: Call, *, is_users: bool) -> Display:
    environment = call.client.environment
    if is_users and (environment.get("WAYLAND_DISPLAY") or environment.get("XDG_SESSION_TYPE") == "wayland"):
        raise ToolError(
            "unsupported",
            "The user's display is Wayland, which takes no input from here; start the application on the private one.",
        )
    if is_users and not environment.get("DISPLAY"):
        raise ToolError(
            "unsupported", "This session has no DISPLAY; start the application on the private one."
        )
    if not is_users and (problem := needs.of_desktop(environment, is_private=True)):
        raise ToolError("unsupported", f"The private desktop cannot work: {problem}.")
    kind = "users" if is_users else "private"
    return await _desktop(call).display(kind, environment, str(call.cwd or "/"), call.client.umask)


def _names(apps: list[App]) -> list[str]:
    """Two of one name are told apart by their processes."""
    return [
        app.name if sum(app.name == one.name for one in apps) == 1 else f"{app.name}:{app.pid}"
        for app in apps
    ]


@asynccontextmanager
async def _target(call: Call, given: str, *, may_start: bool = False) -> AsyncIterator[_Target]:
    is_users, name, desktop = given.startswith(USERS), given.removeprefix(USERS), _desktop(call)
    if is_users:
        _require_grant(call, name)
    elif not (may_start or desktop.private):
        raise _not_running(given)
    display = await _display(call, is_users=is_users)
    async with display.turn:
        apps = await display.running()
        found = [
            app
            for app in apps
            if name.casefold() in (app.name.casefold(), f"{app.name.casefold()}:{app.pid}")
        ]
        found = found or [app for app in apps if app == display.started.get(name)]
        if not found and may_start and not is_users:
            call.delivery.sent = True
            found = (await display.ask(messages.Start(name))).apps
            display.started[name], apps = found[0], await display.running()
        if len(found) > 1:
            raise ToolError(
                "ambiguous", f"Several have that name; use one of {', '.join(map(quote, _names(found)))}."
            )
        if not found or found[0] not in apps:
            raise _not_running(given)
        if is_users:
            _require_grant(call, found[0].name)  # It may have ended during the wait.
        shown = _names(apps)[apps.index(found[0])]
        yield _Target(
            display, found[0], USERS + shown if is_users else shown, desktop.seen(display, found[0])
        )


def _require_grant(call: Call, name: str) -> None:
    app = re.sub(r":\d+$", "", name)
    if app.casefold() not in call.services.grants.apps_of(call.session.name):
        how = grants.how_to_ask(
            call.session.name, for_pi=f" {USERS}{app[:100]}", for_cli=f" --app {shlex.quote(app[:100])}"
        )
        raise ToolError("locked", f"The user's own applications are locked; {how}.")


def _not_running(name: str) -> ToolError:
    return ToolError(
        "not_found",
        f"No application {quote(name, 100)} runs, so nothing was done; see computer_use_list_apps.",
    )


def _ref(given: str) -> str:
    """Models also give the number alone."""
    if not (found := re.fullmatch(r"\[?e?(\d{1,12})\]?", given.strip())):
        raise ToolError("invalid_arguments", "`element_index` must be a ref, such as e12.")
    return f"e{int(found[1])}"


async def _look(target: _Target) -> Outline:
    return items.outline((await target.display.ask(messages.Look(target.app))).items or [])


async def _place(target: _Target, args: At) -> tuple[int, tuple[int, int] | None, str]:
    """A node or a point on the screen, and its name for the result."""
    if (args.x is None) != (args.y is None) or (args.element_index and args.x is not None):
        raise ToolError("invalid_arguments", "Give either `element_index`, or both `x` and `y`.")
    now, refs = await _look(target), target.seen.view.refs
    if args.element_index:
        known = refs.meaning(ref := _ref(args.element_index))
        if not isinstance(known, Item):
            raise ToolError("invalid_arguments", f"{ref} is a part; show it with computer_use_get_app_state.")
        item = next((line for line in now.lines if line.key == known.key), None)
        if not item or not refs.is_current(item) or refs.given(item) != ref:
            message = f"The {render.label(known)} [{ref}] is gone or has changed, so nothing was done; get the state again."
            raise ToolError("stale_ref", message)
        return item.id, None, f"{render.label(item)} [{ref}]"
    if args.x is None or args.y is None:
        return 0, None, ""
    if not (box := target.seen.box):
        raise ToolError(
            "invalid_arguments", "`x` and `y` are points in a screenshot; get the application's state first."
        )
    return 0, (box.x + round(args.x), box.y + round(args.y)), f"at {args.x:g}, {args.y:g}"


async def _act(call: Call, target: _Target, request: messages.Input, said: str) -> Reply[Shows]:
    call.delivery.sent = True
    answer = await target.display.ask(request)
    said = answer.said or said
    if answer.has_ended:
        await target.display.running()
        return Reply(f"{said} The application has ended.", Shows(target.name, ""))
    if answer.items is None:
        return Reply(
            f"{said} The application is busy, so the outcome could not be read.", Shows(target.name, "")
        )
    return _reply(target, said, target.seen.view.changes(items.outline(answer.items), RESULT_BYTES), answer)


def _reply(target: _Target, said: str, shown: Shown, answer: Answer) -> Reply[Shows]:
    state = "\n".join(shown.rows)
    if state:
        rest = (
            f"\n{shown.left_out} more lines did not fit; get the state with disableDiff."
            if shown.left_out
            else ""
        )
        return Reply(f"{said}\n{fence(state)}{rest}", Shows(target.name, state))
    if not answer.items:
        note = "It tells of no elements; go by its screenshot."
    elif answer.is_redrawn:
        note = "No element changed, but its picture did."
    else:
        note = "No element changed."
    return Reply(f"{said} {note}", Shows(target.name, ""))
