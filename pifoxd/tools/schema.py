"""JSON Schemas as model providers accept them: no references, no unions with null, a type on every enum."""

from typing import Any

import msgspec

# The daemon checks bounds and says so; in a schema they would only cost tokens.
_DROPPED = {
    "title",
    "additionalProperties",
    "minimum",
    "exclusiveMinimum",
    "maximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "pattern",
}


def flat(kind: type) -> dict[str, Any]:
    schema = msgspec.json.schema(kind)
    return _flatten(schema, schema.get("$defs", {}))


def _flatten(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    found = {key: value for key, value in schema.items() if key not in _DROPPED and key[0] != "$"}
    if reference := schema.get("$ref"):
        inner = {**definitions[reference.rpartition("/")[2]]}
        inner.pop("description", None)  # a docstring, written for programmers
        found = _flatten(inner, definitions) | found
    elif choices := found.pop("anyOf", None):
        kinds = [choice for choice in choices if choice.get("type") != "null"]
        found = (_flatten(kinds[0], definitions) if len(kinds) == 1 else {}) | found
    else:
        if "properties" in found:
            found["properties"] = {
                name: _flatten(one, definitions) for name, one in found["properties"].items()
            }
        if isinstance(found.get("items"), dict):
            found["items"] = _flatten(found["items"], definitions)
    if "enum" in found:
        found["type"] = "string"
    return {key: value for key, value in found.items() if value or key not in ("default", "required")}


def outline(schema: dict[str, Any]) -> str:
    """A schema in a few words, for a model that is not given the schema itself."""
    if "enum" in schema:
        return "|".join(schema["enum"])
    if "items" in schema:
        return f"[{outline(schema['items'])}]"
    if "properties" not in schema:
        return str(schema["type"])
    parts = []
    for name, part in schema["properties"].items():
        about = f" ({part['description']})" if "description" in part else ""
        parts.append(f"{name}{'' if name in schema.get('required', ()) else '?'}: {outline(part)}{about}")
    return f"{{{', '.join(parts)}}}"
