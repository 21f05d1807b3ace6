"""Input to one application. It is checked before it is sent, and read back where it can be. Blocking."""

import re
import time
from collections.abc import Callable

from Xlib import XK

from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote
from pifoxd.toolkit.desktop import messages, screen, tree
from pifoxd.toolkit.desktop.bus import Bus, attribute, method
from pifoxd.toolkit.desktop.messages import App
from pifoxd.toolkit.desktop.screen import Screen, Window
from pifoxd.toolkit.desktop.tree import State, Widget

BUTTONS = {"left": 1, "middle": 2, "right": 3}
WHEEL = {"up": 4, "down": 5, "left": 6, "right": 7}
FOCUS_SECONDS = 2
MOST_KEYS = 2000
# On the user's own display, these would reach the window manager.
_DESKTOP_KEYS = (
    {XK.XK_Super_L}, {XK.XK_Super_R}, {XK.XK_Print}, {XK.XK_Control_L, XK.XK_Alt_L},
    *({XK.XK_Alt_L, key} for key in (XK.XK_Tab, XK.XK_Escape, XK.XK_space, XK.XK_F1, XK.XK_F2)),
)  # fmt: skip


class Steps:
    def __init__(
        self,
        app: App,
        bus: Bus,
        display: Screen,
        read: Callable[[], list[Widget]],
        require_wanted: Callable[[], None],
    ) -> None:
        self._app, self._bus, self._screen, self._read = app, bus, display, read
        self._require_wanted = require_wanted

    def click(self, widget: Widget | None, windows: list[Widget], request: messages.Click) -> None:
        if widget and widget.is_disabled:
            raise _refusal("is disabled")
        self._aim(widget, windows, request.point)
        for _ in range(request.count):
            self._screen.click(BUTTONS[request.button])

    def scroll(self, widget: Widget | None, windows: list[Widget], request: messages.Scroll) -> None:
        if not (widget or request.point):
            panes = [one for one in _front(windows).walk() if one.role == "scroll pane"] if windows else []
            widget = max(panes, key=lambda one: one.box.width * one.box.height, default=None)
        pane = widget
        while pane and pane.role != "scroll pane":
            pane = pane.parent
        window = self._aim(pane or widget, windows, request.point)
        box = pane.box if pane else window.box
        side = box.height if request.direction in ("up", "down") else box.width
        for _ in range(
            max(int(request.pages * side ** (1 / 3)), 1)
        ):  # A notch moves GTK by a page to the power 2/3.
            self._require_wanted()
            self._screen.click(WHEEL[request.direction])

    def press(self, windows: list[Widget], key: str, *, is_users: bool) -> None:
        combinations = [screen.keysyms(one) for one in key.split() or [key]]
        sided = [{_left(symbol) for symbol in symbols} for symbols in combinations]
        if is_users and any(keys <= symbols for keys in _DESKTOP_KEYS for symbols in sided):
            raise ToolError("blocked", "Those keys are the desktop's, and the grant is for one application.")
        self._focus(windows)
        self._screen.press(combinations, self._require_focus)

    def type(self, windows: list[Widget], text: str, settle: Callable[[], object]) -> str:
        """Gives the outcome, in words."""
        self._focus(windows)
        field = self._focused_field()
        if not field:
            if len(text) > MOST_KEYS:
                raise ToolError(
                    "limit",
                    f"No text field has the focus, and keys are limited to {MOST_KEYS}; click a field first.",
                )
            self._screen.press([screen.keysyms(letter) for letter in text], self._require_focus)
            return "Typed as keys. No text field has the focus, so the outcome could not be read back."
        submits = State.MULTI_LINE not in field.states and text.endswith("\n")
        text = text.removesuffix("\n") if submits else text
        if State.MULTI_LINE not in field.states and re.search(r"[\r\n]", text):
            raise ToolError("invalid_arguments", "The field takes one line, so nothing was typed.")
        self._insert(field, text)
        if submits:
            settle()  # A dialog may check its field before it takes a Return.
            self._screen.press([[XK.XK_Return]], self._require_focus)
        name = f"textbox {quote(field.name, 60)}" if field.name else "the textbox that has the focus"
        return f"Typed into {name}, and pressed Return." if submits else f"Typed into {name}."

    def _focused_field(self) -> Widget | None:
        """Raises if keys would press or choose something."""
        deadline = time.monotonic() + 0.3
        while True:
            widgets = [one for window in self._read() for one in window.walk()]
            focused = [one for one in widgets if State.FOCUSED in one.states]
            if focused or not widgets or time.monotonic() > deadline:
                break
            time.sleep(0.03)
        for widget in reversed(focused):
            if "EditableText" in widget.interfaces and State.EDITABLE in widget.states:
                return widget
        takes_keys = any(one.role in ("terminal", "canvas") for one in focused or widgets)
        if (
            takes_keys
            or not any(one.children for one in widgets)
            or (focused and State.EDITABLE in focused[-1].states)
        ):
            return None
        what = f"{focused[-1].role} {quote(focused[-1].name, 60)}" if focused else "an element"
        raise ToolError(
            "not_actionable",
            f"The focus is on {what} that takes no text, so nothing was typed; click a field first.",
        )

    def _insert(self, field: Widget, text: str) -> None:
        """In one piece, so that no key can reach another widget, and any script comes out as it is."""
        node, ask = field.node, self._bus.ask
        [old] = tree.texts_of(self._bus, [node])
        start = end = max(ask(attribute(node, "Text.CaretOffset")) or 0, 0)
        if ask(method(node, "Text.GetNSelections")):
            start, end = sorted(ask(method(node, "Text.GetSelection", "i", 0)) or (start, end))
        self._require_wanted()
        if end > start:
            ask(method(node, "EditableText.DeleteText", "ii", start, end))
        ask(method(node, "EditableText.InsertText", "isi", start, text, len(text.encode())))
        ask(method(node, "Text.SetCaretOffset", "i", start + len(text)))
        wanted, held = old[:start] + text + old[end:], tree.texts_of(self._bus, [node])[0]
        if field.role == "password text" and len(held) != len(wanted):
            raise ToolError(
                "mismatch", f"The password field holds {len(held)} characters, not {len(wanted)}."
            )
        if field.role != "password text" and held != wanted:
            raise ToolError("mismatch", f"The field holds {quote(held, 300)}, not {quote(wanted, 300)}.")

    def _own_windows(self) -> list[Window]:
        if found := [one for one in self._screen.windows() if one.pid == self._app.pid]:
            return found
        raise ToolError("not_actionable", "It has no window in sight, so nothing was done.")

    def _window_of(self, widget: Widget) -> Window:
        top = widget.window
        size = top.box.width, top.box.height

        def likeness(one: Window) -> tuple[bool, int]:
            return one.title == top.name, -abs(one.box.width - size[0]) - abs(one.box.height - size[1])

        own = self._own_windows()[::-1]
        return max([one for one in own if not one.is_popup] or own, key=likeness)

    def _aim(self, widget: Widget | None, windows: list[Widget], point: tuple[int, int] | None) -> Window:
        """Moves the mouse to where nothing else would take the input."""
        own = self._own_windows()
        roles = {one.role for window in windows for one in window.walk()}
        has_menu = any(one.is_popup for one in own) and any(role.endswith("menu item") for role in roles)
        if widget:
            is_in_menu = has_menu and "menu" in widget.role
            if (
                (modal := _front(windows)) is not widget.window
                and State.MODAL in modal.states
                and not is_in_menu
            ):
                raise _refusal(f"is behind the dialog {quote(modal.name, 60)}")
            if has_menu and not is_in_menu:
                raise _refusal("is behind an open menu, which Escape closes")
            window = self._window_of(widget)
            point = self._middle(widget, window)
        else:
            window = next((one for one in reversed(own) if point and one.box.holds(*point)), own[-1])
            point = point or window.box.middle
        if not (has_menu or window.is_popup):
            self._bring_up(window)
        under = self._screen.window_at(*point) if self._screen.box.holds(*point) else None
        if not under or under.pid != self._app.pid or not (under.is_popup or under.frame == window.frame):
            raise _refusal("is covered, or outside the application's windows")
        self._require_wanted()
        self._screen.move(*point)
        return window

    def _middle(self, widget: Widget, window: Window) -> tuple[int, int]:
        """Toolkits that do not know where their windows are give the same box for the screen as for the window."""
        asked = [
            method(widget.node, "Component.GetExtents", "u", kind) for kind in (tree.SCREEN, tree.WINDOW)
        ]
        on_screen, in_window = self._bus.ask_all(asked)
        x, y = widget.box.middle
        if on_screen and in_window and on_screen[:2] not in (in_window[:2], (0, 0)):
            return x + on_screen[0] - in_window[0], y + on_screen[1] - in_window[1]
        return x + window.box.x, y + window.box.y

    def _focus(self, windows: list[Widget]) -> None:
        own = self._own_windows()
        if not (own[-1].is_popup and self._screen.has_focus(self._app.pid)):
            usual = [one for one in own if not one.is_popup] or own
            is_modal = bool(windows) and State.MODAL in _front(windows).states
            self._bring_up(self._window_of(_front(windows)) if is_modal else usual[-1])

    def _bring_up(self, window: Window) -> None:
        self._require_wanted()
        self._screen.bring_up(window)
        deadline = time.monotonic() + FOCUS_SECONDS
        while not self._screen.has_focus(self._app.pid) and time.monotonic() < deadline:
            time.sleep(0.01)

    def _require_focus(self) -> None:
        self._require_wanted()
        if not self._screen.has_focus(self._app.pid):
            raise ToolError(
                "not_actionable", "Another application has the focus, so no further key was sent."
            )


def _left(symbol: int) -> int:
    same = {XK.XK_Control_R: XK.XK_Control_L, XK.XK_Alt_R: XK.XK_Alt_L, XK.XK_Meta_L: XK.XK_Alt_L}
    return int(same.get(symbol, symbol))


def _front(windows: list[Widget]) -> Widget:
    """The newest modal window, else the active one."""
    return max(
        reversed(windows),
        key=lambda one: (
            State.MODAL in one.states,
            State.MODAL not in one.states and State.ACTIVE in one.states,
        ),
    )


def _refusal(why: str) -> ToolError:
    return ToolError("not_actionable", f"That {why}, so nothing was done.")
