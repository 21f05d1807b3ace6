"""A tool is declared once, with `@tool`. Its schemas, validation and documentation follow from that."""

import functools
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, get_args

import msgspec

from pifoxd.common.config import suggest
from pifoxd.common.errors import ToolError
from pifoxd.tools.schema import flat, outline

DEFAULT = "default"
JSON_TEXT = "Text or JSON"  # An argument that is so described may be given as the JSON itself.
# `local` never needs the browser, and is not activity. `read` is safe to repeat. `move` changes what the
# browser shows or holds. `act` may change the world.
Effect = Literal["local", "read", "move", "act"]
# Where a result has text from the session's pages, which may echo a password that it typed: in quotes and
# addresses, anywhere, or nowhere that is not masked already.
PageText = Literal["quoted", "prose", "none"]


# The toolkit's tools, by their parts. They are known by name before they are declared.
PART_OF = {
    "exec_command": "shell",
    "write_stdin": "shell",
    "apply_patch": "patch",
    "openai_generate_image": "image",
    "computer_use_list_apps": "desktop",
    "computer_use_get_app_state": "desktop",
    "computer_use_click": "desktop",
    "computer_use_type_text": "desktop",
    "computer_use_press_key": "desktop",
    "computer_use_scroll": "desktop",
}


class Args(msgspec.Struct, rename="camel", forbid_unknown_fields=True, kw_only=True):
    ignored: ClassVar[tuple[str, ...]] = ()  # arguments that models know from elsewhere


class ToolkitArgs(Args, rename=str.lower):
    """Their names are as Codex has them, with underscores."""


class TabArgs(Args):
    """A tool that takes these runs in its turn among the calls on that tab."""

    tab_id: str | None = None

    def first_ref(self) -> str | None:
        return getattr(self, "ref", None)


@dataclass
class Reply[R]:
    text: str
    data: R
    images: Sequence[tuple[str, bytes]] = ()  # each with its media type
    verbatim: str = ""  # A script's own result, to follow `text`. Neither it nor `data` is masked.


@dataclass(frozen=True)
class Tool:
    name: str
    group: str
    effect: Effect
    deadline: float
    page_text: PageText
    handler: Callable[..., Awaitable[Reply[Any]]]
    args: type[Args]
    result: type

    @property
    def listed(self) -> bool:
        return self.group == DEFAULT or self.name in PART_OF

    @property
    def description(self) -> str:
        return " ".join((self.handler.__doc__ or "").split())

    @property
    def signature(self) -> str:
        return f"{self.name} {outline(flat(self.args))}"

    @functools.cached_property
    def _schemas(self) -> dict[str, dict[str, Any]]:
        return dict(flat(self.args).get("properties", {}))

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": flat(self.args),
            # With nothing required, since a failed call has only `error`.
            "outputSchema": flat(self.result) | {"required": []},
            "annotations": {
                "readOnlyHint": self.effect in ("local", "read"),
                "destructiveHint": self.effect == "act",
            },
        }

    def parse(self, arguments: dict[str, Any]) -> Args:
        fields = {field.encode_name: field for field in _fields(self.args)}
        # Models send null or "" for an argument that they mean to leave out.
        given = {
            key: value if key == "url" else _as_meant(value, self._schemas.get(key, {}))
            for key, value in arguments.items()
            if value is not None
            and key not in self.args.ignored
            and (value != "" or (key in fields and fields[key].required))
        }
        if unknown := next((key for key in given if key not in fields), None):
            known = suggest(unknown, fields) or f" It takes: {', '.join(fields) or 'none'}."
            raise ToolError("invalid_arguments", f"{self.name} has no argument `{unknown[:60]}`.{known}")
        try:
            return msgspec.convert(given, self.args, strict=False)
        except msgspec.ValidationError as error:
            problem, _, path = str(error).partition(" - at `$.")
            problem = problem[:200].replace("Object missing required field", "Missing the argument")
            if path and "enum" in problem:
                problem += f"; use one of {', '.join(self._choices(path))}"
            raise ToolError("invalid_arguments", f"`{path}: {problem}." if path else f"{problem}.") from None

    def _choices(self, path: str) -> list[str]:
        schema = flat(self.args)
        for name in re.findall(r"[A-Za-z]+", path):
            schema = schema.get("items", schema)["properties"][name]
        return list(schema.get("items", schema)["enum"])


TOOLS: dict[str, Tool] = {}
TOOLKIT: dict[str, Tool] = {}  # those of the parts that have been imported
GROUPS: dict[str, str] = {}  # what each group beyond the default is for, in a few words
_fields = functools.cache(msgspec.structs.fields)


def tool[H: Callable[..., Awaitable[Any]]](
    name: str, effect: Effect, *, group: str = DEFAULT, deadline: float = 30, page_text: PageText = "quoted"
) -> Callable[[H], H]:
    """Declares `async def handler(call: Call, args: SomeArgs) -> Reply[SomeResult]`; its docstring describes it."""

    def declare(handler: H) -> H:
        hints = handler.__annotations__
        registry = TOOLKIT if name in PART_OF else TOOLS
        registry[name] = Tool(
            name,
            PART_OF.get(name, group),
            effect,
            deadline,
            page_text,
            handler,
            hints["args"],
            get_args(hints["return"])[0],
        )
        return handler

    return declare


def _as_meant(value: object, schema: dict[str, Any]) -> object:
    """Models write a number for its digits, a list as JSON text or as its one member, and null for nothing."""
    kind = schema.get("type")
    if kind == "integer" and isinstance(value, str):
        return value.removeprefix("#")  # as lists write a request's number
    if kind == "string" and type(value) in (int, float):
        return str(value)
    if kind == "string" and isinstance(value, dict | list) and schema.get("description") == JSON_TEXT:
        return msgspec.json.encode(value).decode()
    if kind in ("array", "object") and isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(msgspec.DecodeError, RecursionError):
            value = msgspec.json.decode(value)
    if kind == "array" and (members := schema.get("items")):
        return [_as_meant(one, members) for one in (value if isinstance(value, list) else [value])]
    if (parts := schema.get("properties")) and isinstance(value, dict):
        given = {
            key: part for key, part in value.items() if part is not None and (part != "" or key == "text")
        }
        return {key: _as_meant(part, parts.get(key, {})) for key, part in given.items()}
    return value
