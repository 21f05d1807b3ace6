"""Compare PiFox's conversion with trafilatura and Readability + Turndown on WCXB, in one run.

    pip install trafilatura lxml_html_clean lightgbm scikit-learn
    python tests/bench/wcxb.py WCXB FUNDUS                 # dev: each page by a model that never saw its site
    python tests/bench/wcxb.py WCXB FUNDUS --split test    # test: the shipped model, which was trained on dev
    python tests/bench/wcxb.py WCXB FUNDUS --speed         # times only, with the shipped model

It needs Node 26 on PATH, and exits with 1 if a target is missed.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean, median

import news_data
import trafilatura
import wcxb_data as wcxb

from pifoxd.markdown import mainpart

FOLDS = 5
NEW_SITES = "sites that dev lacks"
PEER = Path(__file__).with_name("wcxb_peer")
OURS, TRAFILATURA, READABILITY = "PiFox", "trafilatura", "Readability + Turndown"


def timed(convert, *args):
    start = time.perf_counter()
    return convert(*args), (time.perf_counter() - start) * 1000


def measure(pages, models, known_sites):
    """`models` has one for each fold."""
    if not (PEER / "node_modules").exists():
        subprocess.run(["npm", "ci", "--loglevel=error"], cwd=PEER, check=True)
    scores, times, kept = defaultdict(list), defaultdict(list), Counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["node", PEER / "readability.mjs"], **pipes) as node:
        for page in pages:
            source, model = page.html, models[page.fold(len(models))]
            # Each is timed from a string of HTML to its output, in a warm process.
            results = {
                OURS: timed(wcxb.convert, source, page.url, model),
                TRAFILATURA: timed(trafilatura.extract, source),
            }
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
                if page.site not in known_sites:
                    scores[name, NEW_SITES].append(score)
                times[name].append(ms)
                if code or rows:
                    if name == TRAFILATURA:
                        output = trafilatura.extract(source, output_format="markdown") or ""
                    kept[name, "code"] += wcxb.code_kept(code, output)
                    kept[name, "rows"] += wcxb.rows_kept(rows, output)
    return {key: mean(v) for key, v in scores.items()}, {key: median(v) for key, v in times.items()}, kept


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", help="a WCXB checkout")
    parser.add_argument("news", help="a Fundus checkout")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--speed", action="store_true", help="train nothing, and report only times")
    parser.add_argument("--sample", type=int, help="only this many pages, always the same ones")
    args = parser.parse_args()
    pages, models = wcxb.load(args.folder, args.split, args.sample), [mainpart.shipped()]
    news = news_data.load(args.news)
    if args.split == "dev" and not args.speed:
        from wcxb_train import held_out

        models = held_out(wcxb.load(args.folder) + news, FOLDS)
    known_sites = {page.site for page in wcxb.load(args.folder)}
    f1, ms, kept = measure(pages, models, known_sites)

    def row(label, value):
        print(f"| {label} | " + " | ".join(str(value(name)) for name in ms) + " |")

    row(f"{len(pages)} pages", str)
    row("---", lambda _: "---")
    row("Median ms", lambda name: f"{ms[name]:.1f}")
    targets = [(f"Times as fast as {READABILITY}", ms[READABILITY] / ms[OURS], 10)]
    if not args.speed:
        counts = Counter(page.kind for page in pages)
        counts.update({"all": len(pages), NEW_SITES: sum(page.site not in known_sites for page in pages)})
        for kind, count in sorted((+counts).items()):
            row(f"F1, {kind} ({count})", lambda name, kind=kind: f"{f1[name, kind]:.3f}")
        for peer, least in ((TRAFILATURA, 0.03), (READABILITY, 0.08)):
            targets.append((f"F1 above {peer}", f1[OURS, "all"] - f1[peer, "all"], least))
        for key, label, least in (("code", "Code blocks", 0.97), ("rows", "Table rows", 0.9)):
            if kept[key]:
                row(f"{label} of {kept[key]}", lambda name, key=key: kept[name, key])
                targets.append((f"{label} kept", kept[OURS, key] / kept[key], least))
    print()
    for label, value, least in targets:
        print(f"{'met   ' if value >= least else 'MISSED'} {label}: {value:.3f} (at least {least})")
    if len(models) > 1:
        on_news = measure(news, models, known_sites)[0]
        row(f"F1, Fundus's news ({len(news)})", lambda name: f"{on_news[name, 'all']:.3f}")
    sys.exit(any(value < least for _, value, least in targets))


if __name__ == "__main__":
    main()
