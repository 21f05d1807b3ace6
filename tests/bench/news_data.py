"""News pages in many languages, from the parser tests of Fundus (MIT): github.com/flairNLP/fundus."""

import json
from collections import Counter
from pathlib import Path

import wcxb_data as wcxb
from selectolax.lexbor import LexborHTMLParser


def truth_of(version):
    body = version.get("body") or {}
    sections = [text for one in body.get("sections", ()) for text in one["headline"] + one["paragraphs"]]
    return "\n".join([version.get("title") or "", *body.get("summary", ()), *sections]) if sections else ""


def load(folder):
    """A publisher has a label for each version of its site, so a page gets the one whose words it holds."""
    pages = []
    for meta in sorted(Path(folder, "tests/resources/parser/test_data").glob("*/meta.info")):
        for name, facts in json.loads(meta.read_bytes()).items():
            labels = meta.with_name(f"{name.rsplit('_', 3)[0]}.json")
            if not (labels.exists() and meta.with_name(name).exists()):
                continue
            page = wcxb.Page(meta.with_name(name), facts["url"], "news", "")
            tree = LexborHTMLParser(page.html)
            tree.strip_tags(["script", "style"])
            held = Counter(wcxb.words(tree.body.text(separator=" ")))
            for truth in filter(None, map(truth_of, json.loads(labels.read_bytes()).values())):
                wanted = Counter(wcxb.words(truth))
                if (wanted & held).total() > 0.9 * wanted.total() and len(truth) > len(page.truth):
                    page.truth = truth
            if page.truth:
                pages.append(page)
    if not pages:
        raise SystemExit(f"{folder} has no test pages: give the folder of a Fundus checkout.")
    return pages
