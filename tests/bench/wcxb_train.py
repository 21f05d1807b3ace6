"""Train the main-part model on WCXB's dev split and Fundus's pages, or cross-validate it by site.

pip install lightgbm scikit-learn
python tests/bench/wcxb_train.py WCXB FUNDUS            # writes pifoxd/markdown/mainpart.json
python tests/bench/wcxb_train.py WCXB FUNDUS --folds 5  # prints figures for pages of unseen sites
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import lightgbm
import msgspec
import news_data
import numpy as np
import wcxb_data as wcxb
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from pifoxd.markdown import features, html, mainpart

MIN_SITES = 20  # A word must be this common, so that no weight serves a single site.
NEWS_WEIGHT = 2
TREES = {"n": 50, "num_leaves": 32, "learning_rate": 0.2, "min_data_in_leaf": 150, "extra_trees": True}
KINDS = {
    "prose": ("article", "documentation", "news"),
    "news": ("news",),
    "forum": ("forum",),
    "product": ("product",),
    "list": ("collection", "listing"),
}
CREDIT = (
    "Trained on the dev split of WCXB, by Murrough Foley (CC BY 4.0), and on the test pages of Fundus (MIT)."
)


class Example:
    """A page's units, each with the share of its words that the ground truth holds."""

    def __init__(self, page):
        self.page = page
        _, self.layout = html.lay_out(page.html, page.url)
        self.blocks, self.units = self.layout.blocks, self.layout.units
        self.labels, sizes = self._label(wcxb.words(page.truth))
        # F1 is a mean over pages, so a word counts for more on a page that has few.
        scale = len(wcxb.words(page.truth)) + 0.1 * sum(sizes) + 50
        self.weights = [min((size + 1) / scale, 0.3) * 100 for size in sizes]
        self.bags = list(self._bags()) if self.units else []

    def _label(self, truth):
        def grams(words, n):
            return list(zip(*(words[i:] for i in range(n)), strict=False))

        known = {n: Counter(grams(truth, n)) for n in (1, 2, 3)}
        texts = {block: wcxb.words(block.text) for block in self.blocks}
        stream = [word for block in self.blocks for word in texts[block]]
        on_page = {n: Counter(grams(stream, n)) for n in known}
        share, at = {}, 0
        for block, words in texts.items():
            if words:
                n = min(3, len(words))
                share[block] = mean(min(1, known[n][g] / on_page[n][g]) ** 0.5 for g in grams(words, n))
                # A word or two may be in the truth by chance: ask that a neighbour adjoins them there too.
                around = grams(stream[max(0, at - 3 + n) : at + 3], 3)
                if n < 3 and not any(known[3][gram] for gram in around):
                    share[block] *= 0.3
            at += len(words)
        sizes = [sum(len(texts[block]) for block in unit.blocks) for unit in self.units]
        hits = [sum(share.get(b, 0) * len(texts[b]) for b in unit.blocks) for unit in self.units]
        return [hit / max(size, 1) for hit, size in zip(hits, sizes, strict=True)], sizes

    def _bags(self):
        page, paths = self.layout, {0: {}}
        for box in page.inner:
            fade = features.FADE if page.size[box.parent] > page.size[box.index] else 1
            path = paths[box.index] = {key: value * fade for key, value in paths[box.parent].items()}
            for word in () if page.is_wrapper(box) else page.names[box.tag, box.names]:
                path[f"name:{word}"] = path.get(f"name:{word}", 0) + 1
        for unit in self.units:
            yield {**paths[unit.box], **{f"word:{word}": 1 for word in unit.words}}


def targets(examples):
    return np.concatenate([e.labels for e in examples]), np.concatenate([e.weights for e in examples])


def vectors(examples, bags):
    """The bags of all examples as a matrix, over the words that many sites use."""
    sites = defaultdict(set)
    for example in examples:
        for key in set().union(*bags(example)):
            sites[key].add(example.page.site)
    coder = DictVectorizer().fit([{key: 1 for key, seen in sites.items() if len(seen) >= MIN_SITES}])
    return coder.feature_names_, coder.transform(bag for example in examples for bag in bags(example))


def regress(keys, matrix, labels, strength, weights=None):
    fit = LogisticRegression(alpha=1 / strength, max_iter=150, tol=1e-3, fit_intercept=False)
    fit.fit(matrix, labels, sample_weight=weights)
    return {key: round(float(w), 2) for key, w in zip(keys, fit.coef_[0], strict=True) if abs(w) >= 0.05}


def fit_words(examples):
    labels, weights = targets(examples)
    found = regress(*vectors(examples, lambda e: e.bags), labels > 0.5, 0.02, weights)
    names, words = ({key[5:]: w for key, w in found.items() if key[:4] == kind} for kind in ("name", "word"))
    pages = vectors(examples, lambda e: [dict.fromkeys(e.layout.vocabulary, 1)])
    kinds = {
        kind: regress(*pages, [e.page.kind in group for e in examples], 0.1) for kind, group in KINDS.items()
    }
    return features.Weights(names, words, kinds)


def nested(node):
    if "leaf_value" in node:
        return round(node["leaf_value"], 3)
    threshold = float(f"{node['threshold']:.4g}")
    return [node["split_feature"], threshold, nested(node["left_child"]), nested(node["right_child"])]


def fit(examples):
    # The trees must see word scores as they will be on new sites, so those come from held-out weights.
    rows, ordered = [], []
    for fold in range(3):
        held = [e for e in examples if e.page.fold(3) == fold and e.units]
        weights = fit_words([e for e in examples if e.page.fold(3) != fold])
        rows += [row for e in held for row in features.table(e.layout, weights)]
        ordered += held
    labels, weights = targets(ordered)
    weights *= [NEWS_WEIGHT if e.page.kind == "news" else 1 for e in ordered for _ in e.units]
    settings = {**TREES, "objective": "cross_entropy", "lambda_l2": 50, "num_threads": 1, "verbose": -1}
    rounds = settings.pop("n")
    booster = lightgbm.train(settings, lightgbm.Dataset(np.array(rows), labels, weight=weights), rounds)
    trees = [nested(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    return mainpart.Model(fit_words(examples), trees, CREDIT)


def held_out(pages, folds):
    """For each fold, a model that has seen none of its sites."""
    examples = [Example(page) for page in pages]
    return [fit([e for e in examples if e.page.fold(folds) != fold]) for fold in range(folds)]


def cross_validate(pages, folds):
    scores, kept = defaultdict(list), Counter()
    for fold, model in enumerate(held_out(pages, folds)):
        for page in (one for one in pages if one.fold(folds) == fold):
            markdown = wcxb.convert(page.html, page.url, model)
            for kind in {"news" if page.kind == "news" else "all of WCXB", page.kind}:
                scores[kind].append(wcxb.f1(wcxb.plain(markdown), page.truth))
            if page.kind == "documentation":
                code, rows = wcxb.structures(page)
                kept.update(code=wcxb.code_kept(code, markdown), all_code=len(code))
                kept.update(rows=wcxb.rows_kept(rows, markdown), all_rows=len(rows))
    for kind, values in sorted(scores.items()):
        print(f"F1 {kind:14} {mean(values):.3f}  ({len(values)} pages)")
    print("Code blocks {code} of {all_code}; table rows {rows} of {all_rows}".format_map(kept))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", help="a WCXB checkout")
    parser.add_argument("news", help="a Fundus checkout")
    parser.add_argument("--folds", type=int)
    args = parser.parse_args()
    pages = wcxb.load(args.folder) + news_data.load(args.news)
    if args.folds:
        cross_validate(pages, args.folds)
    else:
        model = fit([Example(page) for page in pages])
        Path(mainpart.__file__).with_suffix(".json").write_bytes(msgspec.json.encode(model) + b"\n")


if __name__ == "__main__":
    main()
