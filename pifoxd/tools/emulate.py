"""The `emulate` group."""

import re
from typing import Annotated, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from pifoxd.browser import loading
from pifoxd.browser.developing import Device, Emulation
from pifoxd.browser.errors import BrowserRefused
from pifoxd.browser.interface import Page
from pifoxd.common.config import suggest
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote
from pifoxd.profiles import folders
from pifoxd.tabs import aim, report
from pifoxd.tabs.effects import Action
from pifoxd.tabs.report import PageInfo
from pifoxd.tools.call import Call
from pifoxd.tools.pictures import Sizes
from pifoxd.tools.registry import GROUPS, Reply, TabArgs, tool

GROUPS["emulate"] = "a phone, dark mode, reduced motion, no network, a location and permissions, for one tab"

_USUAL = {
    "phone": "iphone15",
    "mobile": "iphone15",
    "iphone": "iphone15",
    "android": "pixel7",
    "tablet": "ipadmini",
}
_FOR_ONE_TAB = {"geolocation", "notifications"}


class Place(msgspec.Struct, forbid_unknown_fields=True):
    latitude: Annotated[float, Meta(ge=-90, le=90)]
    longitude: Annotated[float, Meta(ge=-180, le=180)]


class Emulate(TabArgs):
    device: Annotated[str, Meta(max_length=100, description="Such as phone, tablet, Pixel 7; or none")] = ""
    color_scheme: Literal["light", "dark"] | None = None
    reduced_motion: bool | None = None
    offline: bool | None = None
    geolocation: Place | None = None
    permissions: (
        Annotated[list[str], Meta(max_length=20, description="Those to grant, such as notifications")] | None
    ) = None
    clear: Annotated[bool, Meta(description="First end all emulation")] = False


@tool("camofox_emulate", "move", group="emulate")
async def emulate(call: Call, args: Emulate) -> Reply[PageInfo]:
    """Emulate a device, dark mode, reduced motion, no network, a location or permissions, in this tab alone. What
    is left out stays as it is. Gives what changed."""
    page, tab = await call.page(), call.tab
    before, mark = tab.setup.emulation, page.activity.mark()
    wanted = await _wanted(page, Emulation() if args.clear else before, args)
    if (wanted.color_scheme or wanted.reduced_motion) and not page.capabilities.emulates_media:
        raise ToolError(
            "unsupported",
            "This engine cannot emulate dark mode or reduced motion; camoufox and chromium can.",
        )
    await _grant(call, page, before, wanted)
    patched = tab.setup.patches(page)
    await page.perform("begin", aim.lease(page))
    if wanted.device and not before.device:
        size = await page.script(Sizes, "sizes")
        tab.setup.viewport = tab.setup.viewport or (size.width, size.height)
    tab.setup.emulation = wanted
    try:
        await tab.setup.emulate(page)
        if tab.setup.size and wanted.device != before.device:
            await page.resize(*tab.setup.size)
        if patches := ({"offline": False} if "offline" in patched else {}) | tab.setup.patches(page):
            await page.task(bool, "emulate", patches, own_world=False)
    except BaseException:
        tab.setup.emulation = before
        raise
    await page.script(bool, "change", 50)  # A page hears of it only with its next frame.
    tab.notes += (await loading.settle(page, mark, acted=False)).notes
    said = [_described(wanted)]
    if wanted.device != before.device or patched.keys() - {"offline", *tab.setup.patches(page)}:
        said.append("A page that asks only as it loads needs a `reload` step.")
    if wanted.device and wanted.device != before.device and not page.capabilities.emulates_natively:
        said.append(
            "This engine has its size and user agent, but not its touch, pixel ratio or viewport tag; chromium has."
        )
    if script := call.test_script:
        script.emulate(tab, wanted)
    return Reply(*await report.changes(tab, page, Action(mark, is_refused=True), said))


async def _wanted(page: Page, now: Emulation, args: Emulate) -> Emulation:
    given = {name: getattr(args, name) for name in ("color_scheme", "reduced_motion", "offline")}
    given["geolocation"] = args.geolocation and (args.geolocation.latitude, args.geolocation.longitude)
    given["permissions"] = None if args.permissions is None else tuple(sorted({*args.permissions}))
    now = replace(now, **{name: value for name, value in given.items() if value is not None})
    return replace(now, device=await _device(page, args.device)) if args.device else now


async def _device(page: Page, name: str) -> Device | None:
    def key(text: str) -> str:
        return re.sub(r"[\s_-]", "", text.lower())

    if key(name) in ("none", "desktop"):
        return None
    devices = {key(one.name): one for one in await page.browser.devices()}
    if found := devices.get(_USUAL.get(key(name), key(name))):
        return found
    hint = (
        suggest(name, [one.name for one in devices.values()])
        or " Use phone, tablet, or one of Playwright's names."
    )
    raise ToolError("invalid_arguments", f"There is no device {quote(name)}.{hint}")


async def _grant(call: Call, page: Page, before: Emulation, wanted: Emulation) -> None:
    """A browser grants a permission to a whole profile, so only one that is the session's own may have it."""
    had, further = ({*(one.permissions or ())} - _FOR_ONE_TAB for one in (before, wanted))
    if further == had:
        return
    named = quote(", ".join(sorted(further)), 200)
    if not folders.is_throwaway(call.session.profile):
        message = f"{named} would be granted to all who use this profile; use the profile `throwaway`."
        raise ToolError("unsupported", message)
    try:
        await page.grant(sorted(further))
    except BrowserRefused:
        raise ToolError(
            "unsupported", f"This engine cannot grant {named}; check the name, or use chromium."
        ) from None


def _described(now: Emulation) -> str:
    parts = [
        now.device and f"{now.device.name} ({now.device.width}x{now.device.height})",
        now.color_scheme and f"{now.color_scheme} mode",
        now.reduced_motion and "reduced motion",
        now.offline and "no network",
        now.geolocation and "the place {:g}, {:g}".format(*now.geolocation),
        now.permissions is not None and f"the permissions {quote(', '.join(now.permissions or ()))}",
    ]
    return f"This tab emulates {', '.join(part for part in parts if isinstance(part, str)) or 'nothing'}."
