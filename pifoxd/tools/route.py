"""Mocking, delaying and failing a tab's requests, of the `network` group."""

from typing import Annotated

import msgspec
from msgspec import Meta

from pifoxd.browser.developing import Route
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote
from pifoxd.policy import urls
from pifoxd.tabs.setup import MAX_ROUTES
from pifoxd.tools.call import Call
from pifoxd.tools.registry import JSON_TEXT, Reply, TabArgs, tool

MAX_BODY = 8 << 20


class Routing(TabArgs):
    url: Annotated[str, Meta(max_length=2000, description="A glob, such as **/api/items or /api/*")] = ""
    status: Annotated[int, Meta(ge=200, le=599)] | None = None
    body: Annotated[str, Meta(max_length=MAX_BODY, description=JSON_TEXT)] | None = None
    content_type: Annotated[str, Meta(pattern=r"^[ -~]{0,200}$")] = ""
    delay: Annotated[int, Meta(ge=0, le=120_000, description="ms")] = 0
    abort: Annotated[bool, Meta(description="Fail it as a network error")] = False
    clear: Annotated[bool, Meta(description="Remove the route for url, or all")] = False


class Routes(msgspec.Struct):
    routes: list[str]


@tool("camofox_route", "move", group="network")
async def route(call: Call, args: Routing) -> Reply[Routes]:
    """Mock, delay or fail this tab's later requests to a URL. The newest route that matches is followed. With no
    arguments, lists the routes."""
    page, setup = await call.page(), call.tab.setup
    routes = {
        glob: one for glob, one in setup.routes.items() if glob != args.url and (args.url or not args.clear)
    }
    if args.clear and args.url and args.url not in setup.routes:
        raise ToolError("not_found", f"This tab has no route {quote(args.url, 200)}. {_listed(setup.routes)}")
    if not args.clear and (args.url or _has_effect(args)):
        routes[args.url] = _route(args)
    if len(routes) > MAX_ROUTES:
        raise ToolError("limit", f"A tab can have {MAX_ROUTES} routes; clear one.")
    before, setup.routes = setup.routes, routes
    try:
        await setup.route(page)
    except BaseException:
        setup.routes = before
        raise
    if script := call.test_script:
        script.routes(call.tab, routes.values())
    return Reply(_listed(routes), Routes(list(routes)))


def _has_effect(args: Routing) -> bool:
    return bool(args.status or args.body is not None or args.delay or args.abort)


def _route(args: Routing) -> Route:
    is_answered = bool(args.status or args.body is not None)
    if not (args.url and _has_effect(args)) or (args.abort and is_answered):
        raise ToolError(
            "invalid_arguments", "Give `url`, with `status` and `body`, or `abort`, or only `delay`."
        )
    body = args.body or ""
    usual = {"{": "application/json", "[": "application/json", "<": "text/html"}.get(
        body.lstrip()[:1], "text/plain"
    )
    return Route(
        urls.glob_pattern(args.url),
        args.delay,
        "failed" if args.abort else "",
        args.status or (200 if is_answered else 0),
        body,
        content_type=args.content_type or f"{usual}; charset=utf-8",
    )


def _listed(routes: dict[str, Route]) -> str:
    def line(glob: str, one: Route) -> str:
        effect = "fails" if one.abort else f"answers {one.status}" if one.status else "goes on"
        return f"{quote(glob, 200)} {effect}{f' after {one.delay} ms' if one.delay else ''}"

    listed = "; ".join(line(*one) for one in routes.items())
    return f"Routes for this tab's later requests: {listed}." if routes else "This tab has no routes."
