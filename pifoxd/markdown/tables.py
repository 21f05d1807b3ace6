"""Tell a table of data from one that only lays out a page, and put its cells on a grid."""

from selectolax.lexbor import LexborNode

from pifoxd.markdown import listings

MAX_COLUMNS = 100  # That a span may reach. Real cells are never dropped.
_LAYOUT_CELL = 800
_REPEATED = 80


def data_rows(table: LexborNode) -> list[list[LexborNode]] | None:
    """The cells of each row, or None for a layout."""
    if table.attributes.get("role") in ("presentation", "none") or len(table.css("table")) > 1:
        return None
    rows = [
        [cell for cell in row.iter() if cell.tag in ("td", "th") and not listings.is_gutter(cell)]
        for row in table.css("tr")
    ]
    rows = [row for row in rows if row]
    if not any(len(row) > 1 for row in rows):
        return None
    if table.css_first("th, thead"):
        return rows
    if table.css_first("pre, h1, h2, h3"):
        return None
    longest = max(len(cell.text(strip=True)) for row in rows for cell in row)
    return rows if longest < _LAYOUT_CELL else None


def is_header(row: list[LexborNode]) -> bool:
    group = row[0].parent and row[0].parent.parent
    if group and group.tag == "thead":
        return True
    return all(cell.tag == "th" for cell in row[len(row) > 1 :])


def number(value: str | None, default: int) -> int:
    """An attribute that should hold a count."""
    value = (value or "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default


class Grid:
    """Places each cell under its own column, past the cells that span from the left and from above."""

    def __init__(self) -> None:
        self._spans: dict[int, tuple[int, str]] = {}

    def place(self, cells: list[tuple[LexborNode, str]]) -> list[str]:
        above = {column: text for column, (_, text) in self._spans.items()}
        self._spans = {column: (left - 1, text) for column, (left, text) in self._spans.items() if left > 1}
        line: list[str] = []
        for cell, text in cells:
            while len(line) in above:
                line.append(above[len(line)])
            attributes = cell.attributes
            down = number(attributes.get("rowspan"), 1) - 1
            for step in range(max(1, min(number(attributes.get("colspan"), 1), MAX_COLUMNS - len(line)))):
                if down > 0 and len(line) < MAX_COLUMNS:
                    self._spans[len(line)] = (down, "" if step or len(text) > _REPEATED else text)
                line.append("" if step else text)
        return line + [above.get(column, "") for column in range(len(line), max(above, default=-1) + 1)]
