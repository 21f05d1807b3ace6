"""An X display: its windows, the focus, real input and pictures. Blocking."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from PIL import Image
from Xlib import XK, X
from Xlib.display import Display
from Xlib.error import XError
from Xlib.ext import xtest
from Xlib.protocol.event import ClientMessage

from pifoxd.common.errors import ToolError
from pifoxd.toolkit.desktop.messages import Box

_MODIFIERS = {
    "ctrl": "Control_L",
    "control": "Control_L",
    "shift": "Shift_L",
    "alt": "Alt_L",
    "super": "Super_L",
    "meta": "Super_L",
    "cmd": "Super_L",
}
_ALIASES = {
    "enter": "Return",
    "esc": "Escape",
    "pageup": "Prior",
    "pagedown": "Next",
    "del": "Delete",
    "\n": "Return",
    "\t": "Tab",
}
_BY_LOWER = {name[3:].lower(): value for name, value in vars(XK).items() if name.startswith("XK_")}
UNICODE_KEYS = 0x01000000
REMAP_SECONDS = 0.1  # for an application to use a lent key before it means something else


class Window(NamedTuple):
    frame: Any  # the child of the root, which a window manager may have put around the application's own
    own: Any
    pid: int
    title: str
    box: Box
    frame_box: Box
    is_popup: bool


def keysyms(combination: str) -> list[int]:
    """From a combination as xdotool writes it, such as ctrl+s."""
    names = [*combination[:-1].split("+")[:-1], "+"] if combination.endswith("+") else combination.split("+")
    found = []
    for given in names:
        name = _MODIFIERS.get(given.lower()) or _ALIASES.get(given.lower(), given)
        if len(name) == 1:
            letter = ord(name.lower() if len(names) > 1 and name.isascii() else name)
            found.append(letter if letter < 0x100 else UNICODE_KEYS + letter)
        elif symbol := XK.string_to_keysym(name) or _BY_LOWER.get(name.lower()):
            found.append(symbol)
        else:
            raise ToolError(
                "invalid_arguments",
                f"There is no key {given[:40]!r}; name one as xdotool does, such as Return or ctrl+s.",
            )
    return found


class Screen:
    def __init__(self) -> None:
        self._display = Display()
        self._display.set_error_handler(lambda *_: None)  # Windows go away at any time.
        self._root = self._display.screen().root
        self._lent: dict[int, int] = {}  # by keysym, the spare keycodes that stand for one now

    @property
    def box(self) -> Box:
        size = self._root.get_geometry()
        return Box(0, 0, size.width, size.height)

    def windows(self) -> list[Window]:
        """Those in sight, from the bottom up."""
        found = []
        for frame in self._root.query_tree().children:
            with suppress(XError):
                attributes = frame.get_attributes()
                if attributes.map_state == X.IsViewable and attributes.win_class == X.InputOutput:
                    own, pid = self._owner(frame, 3) or (frame, 0)
                    title = bytes(self._property(own, "_NET_WM_NAME") or b"").decode(errors="replace")
                    is_popup = bool(attributes.override_redirect)
                    found.append(
                        Window(frame, own, pid, title, self._box_of(own), self._box_of(frame), is_popup)
                    )
        return found

    def window_at(self, x: int, y: int) -> Window | None:
        under = self._root.translate_coords(self._root, x, y).child
        return next((one for one in self.windows() if one.frame == under), None)

    def has_focus(self, pid: int) -> bool:
        window = self._display.get_input_focus().focus
        with suppress(XError):
            while not isinstance(window, int) and window != self._root:
                if owner := self._property(window, "_NET_WM_PID"):
                    return bool(owner[0] == pid)
                window = window.query_tree().parent
        return False

    def bring_up(self, window: Window) -> None:
        if self._property(self._root, "_NET_SUPPORTING_WM_CHECK"):
            asking = ClientMessage(
                window=window.own,
                client_type=self._display.get_atom("_NET_ACTIVE_WINDOW"),
                data=(32, [2, 0, 0, 0, 0]),
            )
            self._root.send_event(asking, X.SubstructureRedirectMask | X.SubstructureNotifyMask)
        else:
            window.frame.configure(stack_mode=X.Above)
            window.own.set_input_focus(X.RevertToPointerRoot, X.CurrentTime)
        self._display.sync()

    def move(self, x: int, y: int) -> None:
        xtest.fake_input(self._display, X.MotionNotify, x=x, y=y)
        self._display.sync()

    def click(self, button: int) -> None:
        xtest.fake_input(self._display, X.ButtonPress, button)
        xtest.fake_input(self._display, X.ButtonRelease, button)
        self._display.sync()

    def press(self, combinations: list[list[int]], before_each: Callable[[], None]) -> None:
        try:
            for symbols in combinations:
                codes = [code for symbol in symbols for code in self._codes(symbol)]
                before_each()
                for code in codes:
                    xtest.fake_input(self._display, X.KeyPress, code)
                for code in reversed(codes):
                    xtest.fake_input(self._display, X.KeyRelease, code)
                self._display.sync()
        finally:
            self._return_lent()

    def picture(self, box: Box, pid: int | None = None) -> Image.Image:
        """With `pid`, all but that application's own windows is grey."""
        raw = self._root.get_image(*box, X.ZPixmap, 0xFFFFFFFF).data
        image = Image.frombytes("RGB", (box.width, box.height), raw, "raw", "BGRX")
        if pid is None:
            return image
        own = Image.new("1", image.size)
        for window in self.windows():
            x, y, width, height = window.frame_box
            own.paste(int(window.pid == pid), (x - box.x, y - box.y, x - box.x + width, y - box.y + height))
        return Image.composite(image, Image.new("RGB", image.size, "grey"), own)

    def _codes(self, symbol: int) -> list[int]:
        """The keys that make a symbol. One that the keyboard lacks is put on a spare key for a moment."""
        for code, level in self._display.keysym_to_keycodes(symbol):
            if level < 2:
                return [self._display.keysym_to_keycode(XK.XK_Shift_L), code] if level else [code]
        if symbol not in self._lent:
            if not (spare := self._spare_code()):
                self._return_lent()
                spare = self._spare_code()
            if not spare:
                raise ToolError("unsupported", "This keyboard has no spare key on which to type that.")
            self._display.change_keyboard_mapping(spare, [(symbol, symbol)])
            self._display.sync()
            self._lent[symbol] = spare
        return [self._lent[symbol]]

    def _spare_code(self) -> int:
        first, last = self._display.display.info.min_keycode, self._display.display.info.max_keycode
        mapping = self._display.get_keyboard_mapping(first, last - first + 1)
        return next(
            (code for code, symbols in enumerate(mapping, first) if code > first and not any(symbols)), 0
        )

    def _return_lent(self) -> None:
        if self._lent:
            time.sleep(REMAP_SECONDS)
            for code in self._lent.values():
                self._display.change_keyboard_mapping(code, [(0, 0)])
            self._display.sync()
            self._lent.clear()

    def _property(self, window: Any, name: str) -> Any:
        found = window.get_full_property(self._display.get_atom(name), X.AnyPropertyType)
        return found.value if found else None

    def _owner(self, window: Any, depth: int) -> tuple[Any, int] | None:
        if pid := self._property(window, "_NET_WM_PID"):
            return window, pid[0]
        children = window.query_tree().children if depth else ()
        return next(filter(None, (self._owner(child, depth - 1) for child in children)), None)

    def _box_of(self, window: Any) -> Box:
        size, corner = window.get_geometry(), self._root.translate_coords(window, 0, 0)
        return Box(corner.x, corner.y, size.width, size.height)
