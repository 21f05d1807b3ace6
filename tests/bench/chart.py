"""The race as an SVG of small bar charts, one for each measure."""

from html import escape

WIDTH, LABELS, ROW = 440, 170, 18


def svg(medians):
    parts, tops = [], [10, 10]
    for measure, row in medians.items():
        if len(row) < 2:
            continue
        column = tops.index(min(tops))
        x, y = 10 + column * WIDTH, tops[column]
        title = measure if measure.endswith(")") else f"{measure} (ms)"
        parts.append(f'<text x="{x}" y="{y + 12}" font-weight="bold">{escape(title)}</text>')
        for name, value in sorted(row.items(), key=lambda item: item[1]):
            y += ROW
            length = max((WIDTH - LABELS - 60) * value / max(row.values()), 1)
            colour = "#d9480f" if name.startswith("PiFox") else "#adb5bd"
            parts.append(
                f'<text x="{x}" y="{y + 12}">{escape(name)}</text>'
                f'<rect x="{x + LABELS}" y="{y + 2}" width="{length:.0f}" height="12" fill="{colour}"/>'
                f'<text x="{x + LABELS + length + 4:.0f}" y="{y + 12}">{value:.0f}</text>'
            )
        tops[column] = y + 2 * ROW
    size = f'width="{2 * WIDTH + 10}" height="{max(tops)}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11" fill="#212529">'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])
