"""What an agent has set up for one tab. A page that takes the place of a lost one gets it too."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from pifoxd.browser import scripts
from pifoxd.browser.developing import Emulation, Route
from pifoxd.browser.interface import Page

MAX_ROUTES = 100
_OFFLINE = Route("", abort="internetdisconnected")


@dataclass
class Setup:
    viewport: tuple[int, int] | None = None
    routes: dict[str, Route] = field(default_factory=dict)  # by their globs
    local_files: dict[str, Route] = field(default_factory=dict)  # by their patterns
    emulation: Emulation = field(default_factory=Emulation)

    @property
    def is_pretending(self) -> bool:
        return bool(self.routes or self.emulation != Emulation())

    @property
    def size(self) -> tuple[int, int] | None:
        device = self.emulation.device
        return (device.width, device.height) if device else self.viewport

    def resize(self, width: int, height: int) -> None:
        if device := self.emulation.device:
            self.emulation = replace(self.emulation, device=replace(device, width=width, height=height))
        else:
            self.viewport = width, height

    async def apply(self, page: Page) -> None:
        if self.size:
            await page.resize(*self.size)
        if self.emulation != Emulation():
            await self.emulate(page)
        elif self.routes or self.local_files:
            await self.route(page)

    async def route(self, page: Page) -> None:
        is_cut_off = self.emulation.offline and not page.capabilities.emulates_natively
        await page.route([*[_OFFLINE] * is_cut_off, *self.routes.values(), *self.local_files.values()])

    async def emulate(self, page: Page) -> None:
        patches = self.patches(page)
        await page.emulate(self.emulation, scripts.call("emulate", patches) if patches else "")
        await self.route(page)

    def patches(self, page: Page) -> dict[str, object]:
        """What a script must tell the page, as the engine could do it only for the whole profile."""
        wanted = self.emulation
        found: dict[str, object] = {"geolocation": wanted.geolocation, "permissions": wanted.permissions}
        if not page.capabilities.emulates_natively:
            found |= {"device": wanted.device, "offline": wanted.offline or None}
        return {key: value for key, value in found.items() if value is not None}
