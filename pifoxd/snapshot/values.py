"""Numbers and truth values as pages write them. What could mean two things gives None, never a guess."""

import re
import unicodedata

_NUMBER = re.compile(r"[.,]?\d+(?:[.,'’]\d+| \d{3}(?!\d))*")
_SCALED = re.compile(
    r" ?(?:[kKMB]|bn|mn|m(?=\W*$)|thousand|[mb]illion|trillion|lakh|crore)\b|[万億亿]", re.ASCII
)
_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


def truth(text: str) -> bool | None:
    return _TRUTHS.get(text.strip().lower())


def number(text: str, decimal: str = ".") -> int | float | None:
    """The one number in a text. `decimal` is the page's mark, which settles only `1,234` and `1.234`."""
    text = " ".join(text.replace("−", "-").split())
    if any(unicodedata.category(sign) == "No" for sign in re.sub(r"(?<=[a-z])[²³]", "", text)):
        return None  # as in 10⁶ or 2½
    found = list(_NUMBER.finditer(text))
    if len(found) != 1 or len(found[0][0]) > 40 or _SCALED.match(text, found[0].end()):
        return None
    digits, before = found[0][0], text[: found[0].start()]
    if digits[0] in ".," and before[-1:].isalpha():  # as in Rs.50
        digits = digits[1:]
    marks = re.findall(r"\D", digits)
    whole, fraction = digits, ""
    if marks and marks[-1] in ".," and marks.count(marks[-1]) == 1:
        head, _, tail = digits.rpartition(marks[-1])
        could_group = len(marks) == 1 and len(tail) == 3 and 0 < len(head) <= 3 and int(head[0]) > 0
        if not could_group or marks[-1] == decimal:
            whole, fraction = head or "0", tail
    if not re.fullmatch(r"\d+|\d{1,3}(\D)(?:\d{2,3}\1)*\d{3}", whole):
        return None
    whole = re.sub(r"\D", "", whole)
    lead = "".join(sign for sign in before if unicodedata.category(sign) != "Sc").rstrip()
    # Accountants bracket a loss, but a bare (12) is a count.
    in_brackets = lead == "(" and text.endswith(")") and (bool(marks) or before.strip() != "(")
    minus = re.search(r"(?<!\w)[-–]$", lead) and not before.endswith(("- ", "– "))
    return (-1 if in_brackets or minus else 1) * (float(f"{whole}.{fraction}") if fraction else int(whole))
