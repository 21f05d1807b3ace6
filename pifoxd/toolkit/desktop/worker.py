"""The process that works one display, so that neither X nor a hung application can hold up the daemon."""

import io
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil
from PIL import Image
from Xlib.error import DisplayError, XError

from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote
from pifoxd.snapshot.items import Item
from pifoxd.toolkit.desktop import lines, messages, private
from pifoxd.toolkit.desktop.bus import Bus, Silent
from pifoxd.toolkit.desktop.messages import Answer, App, Box
from pifoxd.toolkit.desktop.screen import Screen
from pifoxd.toolkit.desktop.steps import Steps
from pifoxd.toolkit.desktop.tree import Reader, Widget

START_SECONDS = 40
BUS_SECONDS = 3  # after its first window, for an application to join the accessibility bus
EFFECT_SECONDS, SETTLE_SECONDS, STILL_SECONDS = 0.5, 2.5, 0.1


class Worker:
    def __init__(self, folder: Path | None) -> None:
        """`folder` is that of a private display."""
        self._folder = folder
        if folder:
            private.open_display(folder)
        self._screen = Screen()
        self._bus = Bus(
            os.environ.get("DBUS_SESSION_BUS_ADDRESS") or f"unix:path=/run/user/{os.getuid()}/bus"
        )
        self._reader, self._numbers = Reader(self._bus), lines.Numbers()
        self._started: list[subprocess.Popen[bytes]] = []
        self._seen: list[Widget] = []  # at the last look, by which the daemon has checked a ref

    def answer(self, request: messages.AnyRequest) -> Answer:
        self._started = [one for one in self._started if one.poll() is None]
        match request:
            case messages.Apps():
                return Answer(apps=self._apps())
            case messages.Start():
                return Answer(apps=[self._start(request.command)])
            case messages.Screen():
                return Answer(picture=_jpeg(self._screen.picture(self._screen.box)))
            case messages.Look():
                return self._look(request)
            case messages.Input():
                return self._act(request)
        return Answer()

    def _apps(self) -> list[App]:
        apps = self._bus.apps()
        if self._folder:
            pids = {one.pid for one in self._screen.windows()}
            apps = [app for app in apps if app.pid in pids]  # Helpers join the bus too.
            for pid in pids - {0, *(app.pid for app in apps)}:  # It can still be worked by its picture.
                with suppress(psutil.Error):
                    apps.append(App(psutil.Process(pid).name(), pid, ""))
        return apps

    def _start(self, command: str) -> App:
        assert self._folder
        before = {one.frame.id for one in self._screen.windows()}
        errors = self._folder / f"errors-{time.monotonic_ns()}"
        self._started.append(process := private.start(command, errors))
        deadline, shown_at = time.monotonic() + START_SECONDS, None
        while time.monotonic() < deadline:
            _require_wanted()
            pids = [
                one.pid for one in self._screen.windows() if one.frame.id not in before and not one.is_popup
            ]
            if apps := [app for app in self._apps() if app.pid in pids] if pids else []:
                shown_at = shown_at or time.monotonic()
                if self._items(apps[0]) or time.monotonic() > shown_at + BUS_SECONDS:
                    self._settle(apps[0], None)
                    return apps[0]
            elif process.poll() is not None:
                if process.returncode:
                    break
                deadline = min(deadline, time.monotonic() + BUS_SECONDS)  # It may have passed the job on.
            time.sleep(0.05)
        how = (
            "has shown no window yet"
            if process.poll() is None
            else f"ended with code {process.returncode}, and opened no window"
        )
        said = errors.read_bytes()[-400:].decode(errors="replace").strip()
        raise ToolError(
            "unavailable", f"It was started, but {how}." + (f" It said {quote(said)}" if said else "")
        )

    def _items(self, app: App) -> list[Item]:
        self._seen = self._reader.read(app)
        return lines.items(self._seen, self._numbers)

    def _look(self, request: messages.Look) -> Answer:
        app = request.app
        answer = Answer(items=self._items(app))
        if request.with_picture:
            own = [one for one in self._screen.windows() if one.pid == app.pid]
            if self._folder and own and self._screen.windows()[-1].pid != app.pid:
                for window in own:
                    self._screen.bring_up(window)
                time.sleep(STILL_SECONDS)  # for it to draw what was covered
            if box := self._box(app):
                answer.box, answer.picture = box, _jpeg(self._screen.picture(box, app.pid))
        return answer

    def _box(self, app: App) -> Box | None:
        boxes = [
            one.frame_box.within(self._screen.box) for one in self._screen.windows() if one.pid == app.pid
        ]
        if not (boxes := [box for box in boxes if not box.is_empty]):
            return None
        x, y = min(box.x for box in boxes), min(box.y for box in boxes)
        return Box(
            x, y, max(box.x + box.width for box in boxes) - x, max(box.y + box.height for box in boxes) - y
        )

    def _pixels(self, app: App) -> bytes:
        box = self._box(app)
        return self._screen.picture(box, app.pid).tobytes() if box else b""

    def _act(self, request: messages.Input) -> Answer:
        app, windows = request.app, self._seen
        widgets = (one for window in windows for one in window.walk())
        widget = next((one for one in widgets if self._numbers.get(one.node) == request.node), None)
        if request.node and not widget:
            raise ToolError(
                "stale_ref", "That element is gone, so nothing was done; get the application's state again."
            )
        before, pixels = lines.items(windows, self._numbers), self._pixels(app)
        steps = Steps(app, self._bus, self._screen, lambda: self._reader.read(app), _require_wanted)
        answer = Answer()
        match request:
            case messages.Click():
                steps.click(widget, windows, request)
            case messages.Scroll():
                steps.scroll(widget, windows, request)
            case messages.Press():
                steps.press(windows, request.key, is_users=not self._folder)
            case messages.Type():
                answer.said = steps.type(windows, request.text, lambda: self._settle(app, None))
        with suppress(Silent):
            answer.items = self._settle(app, before)
            answer.has_ended = not answer.items and not _lives(app.pid)
            answer.is_redrawn = answer.items == before and self._pixels(app) != pixels
        return answer

    def _settle(self, app: App, before: list[Item] | None) -> list[Item]:
        """Waits a while for an effect, then until the picture stands still or two looks agree."""
        began, last = time.monotonic(), None
        while True:
            pixels = self._pixels(app)
            time.sleep(STILL_SECONDS)
            items, waited = self._items(app), time.monotonic() - began
            is_leaving = bool(before) and not items and _lives(app.pid)
            is_awaited = (items == before or is_leaving) and waited < EFFECT_SECONDS
            is_still = items == last or self._pixels(app) == pixels
            if (is_still and not is_awaited) or waited > SETTLE_SECONDS:
                return items
            last = items


def _lives(pid: int) -> bool:
    with suppress(psutil.Error):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def _jpeg(image: Image.Image) -> bytes:
    saved = io.BytesIO()
    image.save(saved, "JPEG", quality=80)
    return saved.getvalue()


def _require_wanted() -> None:
    if select.select([0], [], [], 0)[0]:
        raise ToolError("timeout", "The call has ended.")


def _read_line() -> bytes:
    """It takes no byte of the next line, whose coming is what stops a step."""
    line = bytearray()
    with socket.fromfd(0, socket.AF_UNIX, socket.SOCK_STREAM) as stream:
        while not line.endswith(b"\n") and (ahead := stream.recv(1 << 16, socket.MSG_PEEK)):
            line += stream.recv(ahead.find(b"\n") + 1 or len(ahead))
    return bytes(line)


def _serve(folder: Path | None) -> None:
    worker = None
    while line := _read_line():
        try:
            worker = worker or Worker(folder)
            answer = worker.answer(msgspec.json.decode(line, type=messages.AnyRequest))
        except ToolError as error:
            answer = Answer(error.code, error.message)
        except Silent:
            answer = Answer(
                "timeout", "The application does not answer; it may be busy, so look again later."
            )
        except XError:
            answer = Answer("outcome_unknown", "A window went away meanwhile; look before you repeat this.")
        except (OSError, DisplayError) as error:
            answer = Answer("unavailable", f"The display cannot be used: {error}.")
        sys.stdout.buffer.write(msgspec.json.encode(answer) + b"\n")
        sys.stdout.buffer.flush()
        if not worker:
            return


def main() -> None:
    folder = Path(tempfile.mkdtemp(prefix="pifox-desktop-")) if sys.argv[1] == "private" else None
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda *_: _leave(folder))
    try:
        _serve(folder)
    finally:
        _leave(folder)


def _leave(folder: Path | None) -> None:
    if folder:
        shutil.rmtree(folder, ignore_errors=True)
    if sys.exception():
        traceback.print_exc()
    os._exit(0)


if __name__ == "__main__":
    main()
