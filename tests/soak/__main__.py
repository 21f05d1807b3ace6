"""`make soak`: prints the figures of docs/reliability.md, and fails if a promise was broken. For Linux."""

import argparse
import sys

from tests.rig import Site, table
from tests.soak import faults, load, sabotage

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "part", nargs="?", choices=["faults", "load", "sabotage"], help="by default the first two"
)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--sessions", type=int, default=20)
parser.add_argument("--faults", type=int, default=1000)
parser.add_argument("--lasting", type=float, default=0.5, help="the share of freezes that are never thawed")
options = parser.parse_args()

if options.part == "sabotage":
    sys.exit(sabotage.run())
if options.part != "faults":
    site = Site()
    table(["Load", ""], [[name, f"{value:.1f}"] for name, value in load.crowd(site, 500, 100)])
    usual, tenfold = (dict(load.scale(site, times)) for times in (1, 10))
    table(
        ["ms", "Usual", "Ten times"],
        [[name, f"{ms:.0f}", f"{tenfold[name]:.0f}"] for name, ms in usual.items()],
    )
    site.close()
if options.part != "load":
    figures, broken = faults.soak(
        options.seed, options.sessions, options.faults, legs=5, lasting=options.lasting, say=print
    )
    table(["Soak", ""], [[name, str(value)] for name, value in figures.items()])
    for promise, cases in broken.items():
        print(f"{promise}: {f'BROKEN {len(cases)} times' if cases else 'kept'}", *cases[:5], sep="\n  ")
    sys.exit(any(broken.values()))
