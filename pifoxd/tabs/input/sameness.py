"""Whether what a field holds means the same as what was typed. No I/O."""

import re
from enum import Enum, auto
from itertools import accumulate

from pifoxd.snapshot import values

_AMOUNT = re.compile(r"[^\d]{0,5}?[-−]?[^\d]{0,4}[.,]?\d+(?:[.,'’ ]\d+)*[.,]?[^\d]{0,8}")
_SEPARATORS = re.compile(r"[\s()./:_–-]+")
_WORD = re.compile(r"[^\W\d_]+")
_DATE_PARTS = re.compile(r"yyyy|jjjj|aaaa|mm|dd|tt|jj|gg", re.IGNORECASE)


class Verdict(Enum):
    EXACT = auto()
    FORMATTED = auto()
    DIFFERENT = auto()


def of_field(wanted: str, held: str, decimal: str = ".") -> Verdict:
    """`decimal` is the mark of the page's language."""
    if held == wanted:
        return Verdict.EXACT
    if "\n" in wanted.strip():
        return Verdict.FORMATTED if held.strip() == wanted.strip() else Verdict.DIFFERENT
    wanted, held = " ".join(wanted.split()), " ".join(held.split())
    if not wanted:  # A mask shows its pattern when it is empty.
        is_same = not re.search(r"[^\W_]", re.sub(r"^\+\d{1,3}\b|\b[DMYhma]+\b|\b0([.,]0+)?\b", "", held))
    else:
        is_same = wanted.casefold() == held.casefold() or _is_same_value(wanted, held, decimal)
    return Verdict.FORMATTED if is_same else Verdict.DIFFERENT


def of_document(wanted: str, held: str) -> Verdict:
    """Editors draw spaces as no-break ones, and some keep a last line break of their own or drop the one given."""
    wanted, held = (text.replace("\r\n", "\n").replace("\xa0", " ") for text in (wanted, held))
    if held == wanted:
        return Verdict.EXACT
    return Verdict.FORMATTED if held.removesuffix("\n") == wanted.removesuffix("\n") else Verdict.DIFFERENT


def in_format(text: str, placeholder: str) -> str:
    """An ISO date as a placeholder such as `DD/MM/YYYY` wants it. Any other text stays as it is."""
    date, parts = re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)", text), _DATE_PARTS.findall(placeholder)
    if not date or len(parts) != 3 or re.search(r"\w", _DATE_PARTS.sub("", placeholder)):
        return text
    year, month, day = date.groups()
    return _DATE_PARTS.sub(
        lambda part: year if len(part[0]) == 4 else month if part[0].lower() == "mm" else day, placeholder
    )


def _is_same_value(wanted: str, held: str, decimal: str) -> bool:
    asked, shown = _amount(wanted, "."), _amount(held, decimal)
    if asked is None or shown is None:
        return _is_same_code(wanted, held)
    if re.match(r"0\d", wanted):  # as in a postcode, where the zero counts
        return "." not in held and _is_same_code(wanted, held)
    if not set(_WORD.findall(wanted.casefold())) <= set(_WORD.findall(held.casefold())):
        return False
    is_grouped = re.fullmatch(r"\D*\d{1,3}([.,]\d{3})+\D*", held) and re.sub(r"\D", "", held) == wanted
    return (
        asked == shown or bool(is_grouped) or wanted in re.findall(r"-?[\d.,]+", held.replace("−", "-"))[:1]
    )


def _amount(text: str, decimal: str) -> float | None:
    return values.number(text, decimal) if _AMOUNT.fullmatch(text) else None


def _is_same_code(wanted: str, held: str) -> bool:
    """A number such as a phone's, a card's or a date's may gain separators, but no group may be read otherwise."""
    if not re.search(r"\d", wanted) or (re.search(r"[a-z]{3}", wanted) and " " in wanted and " " not in held):
        return False
    asked, shown = ([part for part in _SEPARATORS.split(text.casefold()) if part] for text in (wanted, held))
    digits, all_shown = "".join(asked), "".join(shown)
    if not (digits.lstrip("+").isalnum() and all_shown):
        return False
    if len(asked) == len(shown) > 1 and all(b in (a, f"0{a}") for a, b in zip(asked, shown, strict=True)):
        return True
    if digits.isdigit() and len(digits) >= 7 and re.fullmatch(rf"\+\d{{0,3}}{digits}", all_shown):
        return True  # a country's prefix
    if digits != all_shown or wanted.startswith("-"):
        return False
    has_fields = re.search(r"[./:]", wanted) or (len(asked) == 3 and min(map(len, asked)) <= 2)
    if len(shown) == 1:
        return not has_fields or ("." not in wanted and min(map(len, asked)) >= 2)
    return not has_fields or set(accumulate(map(len, asked))) <= set(accumulate(map(len, shown)))
