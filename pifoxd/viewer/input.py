"""A person's input, on its way to the tab that they hold."""

import re

from pifoxd.browser.interface import Page, Point
from pifoxd.tabs import person
from pifoxd.tabs.tab import Tab
from pifoxd.viewer.messages import Answer, Input, Key, Mouse, Text, Wheel


class Typist:
    """It keeps each run of typing, so that results can mask it."""

    def __init__(self, tab: Tab) -> None:
        self.tab = tab
        self._run = ""

    async def send(self, page: Page, message: Input) -> None:
        match message:
            case Text(text=text):
                await self._write(page, text)
            case Key(name="Backspace"):
                self._run = self._run[:-1]
                await page.press("Backspace")
            case Key(name=name):
                await self.end_run()
                await page.press(name)
            case Mouse(kind=kind):
                if kind == "down":
                    await self.end_run()
                await page.move(Point(message.x, message.y))
                if kind != "move":
                    await page.raw_button(message.button, max(message.count, 1), down=kind == "down")
            case Wheel():
                await page.wheel(Point(message.x, message.y), round(message.dx), round(message.dy))
            case Answer() if dialog := page.activity.dialog:
                self.tab.note_private(message.text)
                await page.answer(dialog, accept=message.accept, text=message.text)

    async def end_run(self) -> None:
        """The field's own value counts too, as the person may have edited it, or the page formatted it."""
        run, self._run = self._run, ""
        if run:
            self.tab.note_private(run)
            if page := self.tab.live:
                self.tab.note_private(await person.seal_focus(self.tab, page))

    async def _write(self, page: Page, text: str) -> None:
        self._run += text
        self.tab.comeback.note_input("a field that a person filled")
        if len(text) > 1 and page.capabilities.inserts_text and not text.isdecimal():
            await person.seal_focus(self.tab, page)
            return await page.insert(Point(0, 0), text)
        # A code's boxes move the focus on at each figure. As a key, a pasted line break would send the form.
        for piece in re.findall(r"\d|\D+", re.sub(r"[\r\n\t]+", " ", text.strip("\r\n"))):
            await person.seal_focus(self.tab, page)
            await page.type_keys(piece)
        return None
