"""The exact text and the language of a code block, under whatever a highlighter did to it."""

import re

from selectolax.lexbor import LexborNode

_GUTTER = re.compile(
    r"(?:^|[\s_-])(?:linenos?|linenodiv|lnt?|gutter|line-?number|line-numbers-rows)(?:\s|$)", re.IGNORECASE
)
_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode )([\w+#.-]+)")
_NAME = re.compile(r"[\w+#.-]{1,30}")
_NO_LANGUAGE = {"none", "default", "text", "plain", "plaintext", "undefined", "auto", "wrapper", "container"}
_NOT_CODE = {"button", "svg", "style", "script", "template", "textarea", "-comment"}
_LINES = {"div", "p", "li", "tr", "pre"}
_LINE_CLASS = re.compile(r"(?:^|\s)(?:code-|token-|ec-)?line(?:\s|$)")
_CHANGES = {"ins": "{++}", "del": "[--]"}
_WRAPPERS = 3


def source(pre: LexborNode) -> str:
    parts: list[str] = []
    line_ended = False  # By an element's edge. A newline right after it is the same break, not a second one.
    # A number is the end of a line's element. It equals len(parts) if that is an empty line.
    stack: list[LexborNode | int] = [pre]
    while stack:
        node = stack.pop()
        if isinstance(node, int):
            line_ended = line_ended or node == len(parts) or bool(parts and not parts[-1].endswith("\n"))
            continue
        tag = node.tag
        if tag in ("-text", "br"):
            if text := "\n" if tag == "br" else node.text_content:
                parts.append(f"\n{text}" if line_ended and text[0] != "\n" else text)
                line_ended = False
        elif tag not in _NOT_CODE:
            attributes = node.attributes
            classes = attributes.get("class") or ""
            if node is not pre and tag != "code" and _GUTTER.search(classes) and _only_numbers(node):
                continue
            if tag in _CHANGES and (changed := node.text()).strip():
                starts_line = line_ended or not parts or parts[-1].endswith("\n")
                after = node.next
                ends_line = changed.endswith("\n") or not after or after.text().startswith("\n")
                is_lines = starts_line and (ends_line or "data-block" in attributes)
                parts.append("\n" * line_ended + _marked(changed, _CHANGES[tag], is_lines=is_lines))
                line_ended = "data-block" in attributes and not changed.endswith("\n")
                continue
            named_line = _LINE_CLASS.search(classes)
            if named_line or tag in _LINES or "data-block" in attributes:
                if line_ended:
                    parts.append("\n")
                line_ended = False
                stack.append(len(parts) if named_line else -1)
            stack.extend(reversed(list(node.iter(include_text=True))))
    # Editors that write HTML indent with no-break spaces, which no compiler takes.
    return "".join(parts).replace("\xa0", " ").strip("\n")


def _marked(text: str, signs: str, *, is_lines: bool) -> str:
    """Inserted or deleted code, as `git diff` writes lines and words."""
    if not is_lines:
        return signs[:2] + text + signs[2:]
    return text if text.startswith(signs[1]) else re.sub(r"(?m)^(?=.)", signs[1], text)


def _only_numbers(node: LexborNode) -> bool:
    return all(word.isdigit() for word in node.text().split())


def is_gutter(cell: LexborNode) -> bool:
    """Whether a table cell holds only a listing's line numbers."""
    return bool(_GUTTER.search(cell.attributes.get("class") or "")) and _only_numbers(cell)


def language(pre: LexborNode) -> str:
    holders = [pre.css_first("code"), pre]
    for _ in range(_WRAPPERS):
        holders.append(holders[-1] and holders[-1].parent)
    for holder in filter(None, holders):
        attributes = holder.attributes
        found = _LANGUAGE.search(attributes.get("class") or "")
        name = attributes.get("data-language") or attributes.get("data-lang") or (found[1] if found else "")
        if holder is pre:
            name = name or attributes.get("language") or attributes.get("lang") or ""
        if _NAME.fullmatch(name) and name.lower() not in _NO_LANGUAGE:
            return name.lower()
    return ""
