"""`make bench`: prints the tables of docs/performance.md. Run it on a quiet Linux machine."""

import argparse
import compileall
from pathlib import Path

from tests.bench import chart, contenders, own_costs, race
from tests.rig import CAMOUFOX, PYTHON_DOCS, ROOT, Site, table

RACES = {
    one.__name__: one for one in (race.warm, race.widgets, race.fetch, race.huge, race.cold, race.memory)
}
PARTS = [*RACES, "camoufox", "daemon", "tools"]


def grid(corner, cells, show=lambda value: f"{value:.0f}"):
    columns = list(dict.fromkeys(column for row in cells.values() for column in row))
    table(
        [corner, *columns],
        [[name, *(show(row[c]) if c in row else "" for c in columns)] for name, row in cells.items()],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--chart", type=Path, help="write the chart here")
    options = parser.parse_args()
    parts = options.parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    for package in "pifoxd", "pifoxctl":
        compileall.compile_dir(ROOT / package, quiet=1)  # as an install does
    contenders.npm_install(Path(__file__).with_name("peers"), contenders.PEERS)

    site, results = Site(), race.Results()
    for name in filter(parts.__contains__, RACES):
        RACES[name](site, results, options.rounds)
    if medians := results.medians():
        grid("Median, ms", medians)
        sizes = {
            measure: results.sizes[measure]
            for measure in (race.FORM, race.ARTICLE, race.LARGE_VIEW, race.LARGE_CONTROLS, race.LARGE_CLICK)
            if measure in medians
        }
        grid("Calls, kB", sizes, lambda size: f"{size[0]}, {size[1] / 1000:.1f}")
        rows = [
            [measure, peer, f"{ratio:.3f}", f"{most:.3f}", "met" if ratio <= most else "missed"]
            for measure, peer, ratio, most in race.verdicts(medians)
        ]
        table(["Measure", "Against", "Ratio", "Target", ""], rows)
        if options.chart:
            options.chart.write_text(chart.svg(medians))
    if "camoufox" in parts and CAMOUFOX:
        results = race.Results()
        for one in race.warm, race.cold, race.memory:
            one(site, results, max(options.rounds // 2, 1), race.ON_CAMOUFOX)
        grid(f"On {CAMOUFOX.name}, median ms", results.medians())
    if "daemon" in parts:
        costs = [*own_costs.daemon(site, options.rounds), *own_costs.hosts(options.rounds)]
        rows = [
            [name, f"{value:.1f}", str(most), "met" if value <= most else "missed"]
            for name, value, most in costs
        ]
        table(["Measure", "Value", "Target", ""], rows)
    if "tools" in parts:
        pages = {"small": PYTHON_DOCS / "library/colorsys.html", "large": PYTHON_DOCS / "library/os.html"}
        grid("Median, ms", own_costs.tools(site, max(options.rounds // 3, 1), pages))
    site.close()


main()
