"""What an agent has set up for one tab. A page that takes the place of a lost one gets it too."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from pifoxd.browser import scripts
from pifoxd.browser.developing import Emulation, Route
from pifoxd.browser.interface import Page
from pifoxd.policy import local_files

MAX_ROUTES = 100
_OFFLINE = Route("", abort="internetdisconnected")


@dataclass
class Setup:
    viewport: tuple[int, int] | None = None
    routes: dict[str, Route] = field(default_factory=dict)  # by their globs
    local_files: list[Route] = field(default_factory=list)
    emulation: Emulation = field(default_factory=Emulation)

    @property
    def is_pretending(self) -> bool:
        return bool(self.routes or self.emulation != Emulation())

    @property
    def size(self) -> tuple[int, int] | None:
        device = self.emulation.device
        return (device.width, device.height) if device else self.viewport

    def serve(self, path: Path) -> None:
        """Lets the tab have this one local file."""
        missing = Route(
            f"^{re.escape(local_files.ORIGIN)}/", status=404, body="Only the file that was opened is served."
        )
        pattern = f"^{re.escape(local_files.address(path))}(\\?|$)"
        mime = "image/svg+xml" if path.suffix.lower() == ".svg" else "text/html"
        with path.open("rb") as file:
            start = file.read(1024)
        is_declared = b"charset" in start.lower() or start[:2] in (b"\xff\xfe", b"\xfe\xff")
        own = Route(
            pattern,
            status=200,
            file=str(path),
            content_type=mime if is_declared else f"{mime}; charset=utf-8",
        )
        self.local_files = [missing, own]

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
        await page.route([*([_OFFLINE] if is_cut_off else []), *self.local_files, *self.routes.values()])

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
