"""Compare PiFox's conversion with trafilatura and Readability + Turndown on WCXB's dev split, in one run.

    pip install trafilatura
    python tests/bench/wcxb.py WCXB [--sample 200]

It needs Node 22 on PATH, and exits with 1 if a target is missed. The shipped model was trained on these pages:
`wcxb_train.py --folds 5` gives the figure for sites that it has not seen.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean, median

import trafilatura
import wcxb_data as wcxb

from pifoxd.web import html, mainpart
from pifoxd.web.document import join

PEER = Path(__file__).with_name("wcxb_peer")
OURS, TRAFILATURA, READABILITY = "PiFox", "trafilatura", "Readability + Turndown"


def timed(convert, *args):
    start = time.perf_counter()
    return convert(*args), (time.perf_counter() - start) * 1000


def ours(source, url):
    return join([part for part in html.read(source, url).parts if part.main])


def measure(pages):
    if not (PEER / "node_modules").exists():
        subprocess.run(["npm", "ci", "--loglevel=error"], cwd=PEER, check=True)
    scores, times, kept = defaultdict(list), defaultdict(list), Counter()
    mainpart.shipped()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["node", PEER / "readability.mjs"], **pipes) as node:
        for page in pages:
            source = page.html
            # Each is timed from a string of HTML to its output, in a warm process.
            results = {OURS: timed(ours, source, page.url), TRAFILATURA: timed(trafilatura.extract, source)}
            node.stdin.write(json.dumps({"html": source, "url": page.url}).encode() + b"\n")
            node.stdin.flush()
            peer = json.loads(node.stdout.readline())
            results[READABILITY] = peer["markdown"], peer["ms"]
            code, rows = wcxb.structures(page) if page.kind == "documentation" else ([], [])
            kept.update(code=len(code), rows=len(rows))
            for name, (output, ms) in results.items():
                # trafilatura is scored on its default, plain text, and its structure is counted in its markdown.
                score = wcxb.f1((output or "") if name == TRAFILATURA else wcxb.plain(output), page.truth)
                scores[name, "all"].append(score)
                scores[name, page.kind].append(score)
                times[name].append(ms)
                if code or rows:
                    if name == TRAFILATURA:
                        output = trafilatura.extract(source, output_format="markdown") or ""
                    kept[name, "code"] += wcxb.code_kept(code, output)
                    kept[name, "rows"] += wcxb.rows_kept(rows, output)
    return {key: mean(v) for key, v in scores.items()}, {key: median(v) for key, v in times.items()}, kept


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", help="a WCXB checkout, or its dev folder")
    parser.add_argument("--sample", type=int, help="only this many pages, always the same ones")
    args = parser.parse_args()
    pages = wcxb.load(args.folder, args.sample)
    f1, ms, kept = measure(pages)

    def row(label, value):
        print(f"| {label} | " + " | ".join(str(value(name)) for name in ms) + " |")

    row(f"{len(pages)} pages", str)
    row("---", lambda _: "---")
    for kind in ["all", *sorted({page.kind for page in pages})]:
        row(f"F1, {kind}", lambda name, kind=kind: f"{f1[name, kind]:.3f}")
    row(f"Code blocks of {kept['code']}", lambda name: kept[name, "code"])
    row(f"Table rows of {kept['rows']}", lambda name: kept[name, "rows"])
    row("Median ms", lambda name: f"{ms[name]:.1f}")

    targets = [
        (f"F1 above {TRAFILATURA}", f1[OURS, "all"] - f1[TRAFILATURA, "all"], 0.03),
        (f"F1 above {READABILITY}", f1[OURS, "all"] - f1[READABILITY, "all"], 0.08),
        (f"Times as fast as {READABILITY}", ms[READABILITY] / ms[OURS], 10),
    ]
    for key, label, least in (("code", "code blocks", 0.97), ("rows", "table rows", 0.9)):
        if kept[key]:
            targets.append((f"Share of {label} kept", kept[OURS, key] / kept[key], least))
    print()
    for label, value, least in targets:
        print(f"{'met   ' if value >= least else 'MISSED'} {label}: {value:.3f} (at least {least})")
    sys.exit(any(value < least for _, value, least in targets))


if __name__ == "__main__":
    main()
