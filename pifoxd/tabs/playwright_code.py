"""A Playwright test that repeats what a session has done. No I/O.

It has only the steps that succeeded. A password is read from the test's environment.
"""

import json
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

import msgspec

from pifoxd.browser.developing import Emulation, Route
from pifoxd.tabs.input.steps import DIRECTIONS, Step, key_name
from pifoxd.tabs.tab import Tab

FIRST_LINE = "// Recorded by PiFox."
_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*(?:')""")
_PLAIN = {"check": "check()", "uncheck": "uncheck()"}
_TRAVEL = {"back": "goBack()", "forward": "goForward()", "reload": "reload()"}
_POINTING = {"click": "click", "right_click": "click", "double_click": "dblclick", "hover": "hover"}


class Target(NamedTuple):
    """A step's element, as it was just before the step."""

    locator: str = ""
    onto: str = ""  # for a drag
    is_native: bool = True  # a field or a select of the browser's own
    is_secret: bool = False


def _js(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


class PlaywrightCode:
    def __init__(self) -> None:
        self.variables: dict[str, None] = {}  # of the environment
        self.left_out: dict[str, None] = {}
        self._lines: list[str] = []
        self._pages: dict[str, str] = {}
        self._paths: dict[str, str] = {}
        self._last_input = 0
        self._options: dict[str, object] = {}
        self._passwords: list[str] = []

    def text(self, hide: Callable[[str], str]) -> str:
        def masked(found: re.Match[str]) -> str:
            return _js(hide(json.loads(found[0]))) if found[0][0] == '"' else found[0]

        options = [f"test.use({_js(self._options)});", ""] if self._options else []
        # Only within strings, as a password may also be a word of the code.
        body = ["  " + _STRING.sub(masked, line) for line in self._lines]
        head = [FIRST_LINE, "import { expect, test } from '@playwright/test';", "", *options]
        return "\n".join([*head, "test('recorded session', async ({ page, context }) => {", *body, "});", ""])

    def go(self, tab: Tab, url: str) -> None:
        self._lines.append(f"await {self._page(tab, is_new=True)}.goto({_js(url)});")
        self._paths[tab.id] = urlsplit(tab.url).path

    def meet(self, tab: Tab) -> None:
        """Before a tab's first step, while it is still where the test must begin."""
        self._page(tab)

    def arrive(self, tab: Tab) -> None:
        """A path with no figures in it is likely to be the same in the next run."""
        path = urlsplit(tab.url).path
        if tab.id in self._pages and self._paths.get(tab.id) != path and tab.url.startswith("http"):
            self._paths[tab.id] = path
            if not re.search(r"\d", path):
                self._lines.append(
                    f"await expect({self._page(tab)}).toHaveURL((url) => url.pathname === {_js(path)});"
                )

    def resize(self, tab: Tab, width: int, height: int) -> None:
        self._lines.append(
            f"await {self._page(tab)}.setViewportSize({{ width: {width}, height: {height} }});"
        )

    def routes(self, tab: Tab, routes: Iterable[Route]) -> None:
        self._route(self._page(tab), routes)

    def emulate(self, tab: Tab, wanted: Emulation) -> None:
        self._emulate(self._page(tab), wanted)

    def step(self, tab: Tab, step: Step, target: Target) -> None:
        page = self._page(tab)
        if step.action in ("accept", "dismiss"):
            answer = _js(step.text) if step.text else ""
            self._lines.insert(
                self._last_input, f"{page}.once('dialog', (dialog) => dialog.{step.action}({answer}));"
            )
            return
        self._last_input = len(self._lines)
        element = f"{page}.{target.locator}"
        if step.action == "wait":
            self._lines += [f"await {check};" for check in _checks(page, step)]
        elif step.action == "type":
            self._lines += [f"await {call};" for call in self._typing(page, step, target)]
        elif step.action == "select" and not target.is_native:
            for option in step.values or [step.text or ""]:
                self._lines.append(f"await {element}.click();")
                self._lines.append(
                    f"await {page}.getByRole('option', {{ name: {_js(option)} }}).first().click();"
                )
        elif call := _call(page, step, target):
            self._lines.append(f"await {call};")
        else:
            self.leave_out(f"a {step.action} step")

    def leave_out(self, what: str) -> None:
        self.left_out[what] = None
        self._lines.append(f"// Left out here: {what}.")

    def _page(self, tab: Tab, *, is_new: bool = False) -> str:
        if name := self._pages.get(tab.id):
            return name
        count = len(self._pages)
        name = self._pages[tab.id] = f"page{count + 1}" if count else "page"
        is_popup = tab.opener in self._pages and not is_new
        if is_popup:
            self._lines.append(f"await expect.poll(() => context.pages().length).toBeGreaterThan({count});")
            self._lines.append(f"const {name} = context.pages().at(-1);")
        elif count:
            self._lines.append(f"const {name} = await context.newPage();")
        if tab.setup.routes:
            self._route(name, tab.setup.routes.values())
        if tab.setup.emulation != Emulation():
            self._emulate(name, tab.setup.emulation)
        if not (is_new or is_popup):
            self._lines.append(f"await {name}.goto({_js(tab.url)});")
        self._paths[tab.id] = urlsplit(tab.url).path
        return name

    def _route(self, page: str, routes: Iterable[Route]) -> None:
        self._lines.append(f"await {page}.unrouteAll();")
        for one in routes:
            answer = {"status": one.status, "contentType": one.content_type, "body": one.body}
            end = "abort()" if one.abort else f"fulfill({_js(answer)})" if one.status else "fallback()"
            wait = f"await new Promise((done) => setTimeout(done, {one.delay})); " if one.delay else ""
            self._lines.append(
                f"await {page}.route(new RegExp({_js(one.pattern)}), async (route) => {{ {wait}await route.{end}; }});"
            )

    def _emulate(self, page: str, wanted: Emulation) -> None:
        media = {
            "colorScheme": wanted.color_scheme,
            "reducedMotion": "reduce" if wanted.reduced_motion else None,
        }
        self._lines += [
            f"await {page}.emulateMedia({_js(media)});",
            f"await context.setOffline({_js(wanted.offline)});",
        ]
        device = wanted.device
        if device and (self._last_input or self._options):
            self._lines.append(
                f"await {page}.setViewportSize({{ width: {device.width}, height: {device.height} }});"
            )
            if self._options.get("userAgent") != device.user_agent:
                self.leave_out("all of a device but its size, as Playwright can have one only from the start")
        elif device:
            own = {
                key: value
                for key, value in msgspec.to_builtins(device).items()
                if key not in ("name", "width", "height")
            }
            self._options |= own | {"viewport": {"width": device.width, "height": device.height}}
        if place := wanted.geolocation:
            self._lines.append(
                f"await context.setGeolocation({{ latitude: {place[0]}, longitude: {place[1]} }});"
            )
        if granted := [*(wanted.permissions or ()), *(["geolocation"] if place else [])]:
            self._lines.append(f"await context.grantPermissions({_js(granted)});")

    def _typing(self, page: str, step: Step, target: Target) -> list[str]:
        text = _js(step.text)
        if step.secret or (target.is_secret and step.text):
            text = f"process.env.{self._variable(step)}"
        element = f"{page}.{target.locator}"
        if not step.targeted:
            return [f"{page}.keyboard.type({text})"]
        if step.append:
            return [f"{element}.press('ControlOrMeta+End')", f"{element}.pressSequentially({text})"]
        if not target.is_native:
            return [f"{element}.press('ControlOrMeta+a')", f"{page}.keyboard.insertText({text})"]
        return (
            [f"{element}.clear()", f"{element}.pressSequentially({text})"]
            if step.keys
            else [f"{element}.fill({text})"]
        )

    def _variable(self, step: Step) -> str:
        text = step.text or ""
        if step.secret:
            name = "SECRET_" + re.sub(r"[^A-Z\d]", "_", text.upper())
        else:
            if text not in self._passwords:
                self._passwords.append(text)
            name = f"PASSWORD_{self._passwords.index(text) + 1}".removesuffix("_1")
        self.variables[name] = None
        return name


def _checks(page: str, step: Step) -> list[str]:
    negation = "not." * step.gone
    checks = (
        [f"expect({page}).{negation}toHaveURL((url) => url.href.includes({_js(step.url)}))"]
        if step.url
        else []
    )
    wanted = ([f"getByText({_js(step.text)})"] if step.text else []) + (
        [f"locator({_js(step.selector)})"] if step.selector else []
    )
    return checks + [
        f"expect({page}.{one}.filter({{ visible: true }}).first()).{negation}toBeVisible()" for one in wanted
    ]


def _call(page: str, step: Step, target: Target) -> str | None:
    element = f"{page}.{target.locator}"
    if step.action in _TRAVEL:
        return f"{page}.{_TRAVEL[step.action]}"
    if step.action in _PLAIN:
        return f"{element}.{_PLAIN[step.action]}"
    if step.action in _POINTING:
        options: dict[str, object] = {"button": "right"} if step.action == "right_click" else {}
        if not step.targeted:
            method = "move" if step.action == "hover" else _POINTING[step.action]
            return f"{page}.mouse.{method}({step.x}, {step.y}, {_js(options)})"
        options |= {"modifiers": step.modifiers} if step.modifiers else {}
        options |= {"position": {"x": step.x, "y": step.y}} if step.placed else {}
        return f"{element}.{_POINTING[step.action]}({_js(options) if options else ''})"
    if step.action == "press":
        return f"{element if step.targeted else f'{page}.keyboard'}.press({_js(key_name(step.text or ''))})"
    if step.action == "select":
        return f"{element}.selectOption({_js(step.values or step.text)})"
    if step.action == "upload":
        return f"{element}.setInputFiles({_js(step.values or step.text)})" if target.is_native else None
    if step.action == "scroll":
        across, down = DIRECTIONS[step.text or "down"]
        wheel = f"{page}.mouse.wheel({step.dx or across * (step.dy or 500)}, {down * (step.dy or 500)})"
        return f"{element}.scrollIntoViewIfNeeded()" if step.targeted else wheel
    return f"{element}.dragTo({page}.{target.onto})" if step.targeted and target.onto else None
