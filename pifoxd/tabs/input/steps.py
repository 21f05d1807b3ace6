"""What a step is, and what each action needs."""

import re
from collections.abc import Callable
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from pifoxd.common.errors import ToolError

Action = Literal[
    "click", "double_click", "right_click", "type", "select", "check", "uncheck", "press", "hover", "drag",
    "scroll", "upload", "wait", "accept", "dismiss", "back", "forward", "reload",
]  # fmt: skip
DIRECTIONS = {"down": (0, 1), "up": (0, -1), "right": (1, 0), "left": (-1, 0)}
Pixels = Annotated[float, Meta(ge=-10_000_000, le=10_000_000)]
IsSecret = Annotated[bool, Meta(description="text names a stored secret")]


class Step(msgspec.Struct, forbid_unknown_fields=True):
    action: Action
    ref: str | None = None
    selector: str | None = None
    text: Annotated[
        str | None,
        Meta(
            description="Text to type or wait for, option, key (Enter, Control+a), scroll direction, file path, or prompt answer"
        ),
    ] = None
    values: Annotated[list[str], Meta(description="Several options or files")] = []
    keys: Annotated[bool, Meta(description="type: press real keys")] = False
    append: bool = False
    secret: IsSecret = False
    modifiers: list[Literal["Shift", "Control", "Alt", "Meta"]] = []
    x: Annotated[Pixels | None, Meta(description="Point in the viewport, or in the element")] = None
    y: Pixels | None = None
    to: Annotated[str | None, Meta(description="drag: ref or selector to drop on")] = None
    dx: Annotated[Pixels, Meta(description="drag, scroll: pixels")] = 0
    dy: Pixels = 0
    hold: Annotated[int, Meta(ge=0, le=10_000, description="drag: ms to hold first")] = 0
    until: Annotated[str, Meta(description="scroll: until this text shows")] = ""
    url: Annotated[str, Meta(description="wait: part of the URL")] = ""
    gone: Annotated[bool, Meta(description="wait: until it is absent")] = False
    timeout: Annotated[int, Meta(ge=0, le=60_000, description="ms")] = 10_000

    @property
    def targeted(self) -> bool:
        return bool(self.ref or self.selector)

    @property
    def placed(self) -> bool:
        return self.x is not None and self.y is not None


_PLACE = "`ref`, `selector`, or `x` and `y`"
_NEEDS: dict[str, tuple[Callable[[Step], object], str]] = {
    **dict.fromkeys(
        ("click", "double_click", "right_click", "hover"), (lambda s: s.targeted or s.placed, _PLACE)
    ),
    **dict.fromkeys(("check", "uncheck"), (lambda s: s.targeted, "`ref` or `selector`")),
    "type": (lambda s: s.text or (s.targeted and s.text is not None), '`text`, which is "" to empty a field'),
    "select": (lambda s: s.targeted and (s.text is not None or s.values), "`ref` or `selector`, and `text`"),
    "upload": (lambda s: s.targeted and (s.text or s.values), "`ref` or `selector`, and a path as `text`"),
    "press": (lambda s: s.text, "a key as `text`"),
    "drag": (
        lambda s: (s.targeted or s.placed) and (s.to or s.dx or s.dy),
        f"{_PLACE}, and `to` or `dx` and `dy`",
    ),
    "scroll": (lambda s: not s.text or s.text in DIRECTIONS, "`text` to be up, down, left or right"),
    "wait": (lambda s: s.targeted or s.text or s.url, "`text`, `ref`, `selector` or `url`"),
}
_POINTED = {"ref", "selector", "x", "y"}
_USES: dict[str, set[str]] = {
    **{action: _POINTED | {"modifiers"} for action in ("click", "double_click", "right_click")},
    **{action: {"ref", "selector"} for action in ("check", "uncheck")},
    **{action: {"ref", "selector", "text", "values"} for action in ("select", "upload")},
    "hover": _POINTED,
    "drag": _POINTED | {"to", "dx", "dy", "hold"},
    "type": {"ref", "selector", "text", "keys", "append", "secret"},
    "press": {"ref", "selector", "text"},
    "scroll": {"ref", "selector", "text", "dx", "dy", "until", "timeout"},
    "wait": {"ref", "selector", "text", "url", "gone", "timeout"},
    "accept": {"text"},
}
_DEFAULTS = {field.name: field.default for field in msgspec.structs.fields(Step) if field.name != "action"}


def check(steps: list[Step]) -> None:
    """Finds a malformed step before the first one has run."""
    for number, step in enumerate(steps, 1):
        where = f"Step {number} ({step.action})" if len(steps) > 1 else f"A {step.action}"
        _check_uses(step, where)
        enough, needs = _NEEDS.get(step.action, (lambda _: True, ""))
        if not enough(step):
            raise ToolError("invalid_arguments", f"{where} needs {needs}.")
        if step.secret and not step.targeted:
            raise ToolError(
                "invalid_arguments", f"{where} cannot take `secret`: only typing by `ref` or `selector` can."
            )
        if step.ref and step.selector:
            raise ToolError("invalid_arguments", f"{where} takes `ref` or `selector`, not both.")
        if (step.x is None) != (step.y is None):
            raise ToolError("invalid_arguments", f"{where} needs both `x` and `y`.")


def _check_uses(step: Step, where: str) -> None:
    """An empty or default value counts as left out, as some models must fill in every argument."""
    uses = _USES.get(step.action, set())
    for name, default in _DEFAULTS.items():
        if name not in uses and getattr(step, name) and getattr(step, name) != default:
            takes = ", ".join(f"`{one}`" for one in _DEFAULTS if one in uses) or "nothing"
            raise ToolError("invalid_arguments", f"{where} cannot take `{name}`; it takes {takes}.")
    if step.text and step.values and step.values != [step.text]:
        raise ToolError("invalid_arguments", f"{where} takes `text` or `values`, not both.")


def key_name(text: str) -> str:
    """Playwright's name for a key or chord, from the ways that people write one."""
    *held, key = re.split(r"(?<=.)\+", text if text == " " else text.strip())
    return "+".join(
        _KEYS.get(part.lower(), part) for part in (*held, key.lower() if held and len(key) == 1 else key)
    )


_NAMED = "Enter Tab Escape Backspace Delete Home End PageUp PageDown Space Insert Control Shift Alt Meta"
_KEYS = {
    **{name.lower(): name for name in (*_NAMED.split(), *(f"F{n}" for n in range(1, 13)))},
    **{prefix + way: f"Arrow{way.title()}" for way in DIRECTIONS for prefix in ("", "arrow")},
    "esc": "Escape",
    "return": "Enter",
    "del": "Delete",
    "ctrl": "Control",
    "cmd": "Meta",
    "option": "Alt",
}
