"""`web_fetch` beside trafilatura, on the pages with which Mozilla tests Readability.

    pip install trafilatura lxml_html_clean
    PYTHONPATH=. python tests/bench/articles.py READABILITY

The labels are Readability's own output, as its makers have accepted it. A third of the sites were kept unseen while
the rules were written.
"""

import sys
import zlib
from collections import defaultdict
from pathlib import Path
from statistics import mean

import trafilatura
import wcxb_data as wcxb
from selectolax.lexbor import LexborHTMLParser

from pifoxctl import ToolFailed
from tests.rig import Home, Site, table

# The pages' own files are not there, and nothing may be asked of their sites.
OFFLINE = {"Content-Security-Policy": "default-src 'unsafe-inline' data:"}


def read(client, url):
    texts, offset = [], None
    try:
        while offset is not None or not texts:
            data = client.call("web_fetch", url=url, offset=offset).data
            texts.append(data.get("markdown", ""))
            offset = data.get("nextOffset")
    except ToolFailed as error:
        print(url, error.text[:100], file=sys.stderr)
    return wcxb.plain("\n\n".join(texts))


def main():
    site, scores = Site(), defaultdict(list)
    with Home(allow_hosts="127.0.0.1") as home, home.client() as client:
        for folder in sorted(Path(sys.argv[1], "test/test-pages").iterdir()):
            source, wanted = ((folder / name).read_text("utf-8") for name in ("source.html", "expected.html"))
            tree = LexborHTMLParser(wanted)
            tree.strip_tags(["script", "style", "noscript"])
            texts = read(client, site.serve(source, headers=OFFLINE)), trafilatura.extract(source) or ""
            both = [wcxb.f1(text, tree.body.text(separator=" ")) for text in texts]
            scores["All"].append(both)
            if zlib.crc32(folder.name.partition("-")[0].encode()) % 3 == 0:
                scores["Unseen"].append(both)
    site.close()
    rows = [
        [f"{name} ({len(pages)})", *(f"{mean(column):.3f}" for column in zip(*pages, strict=True))]
        for name, pages in scores.items()
    ]
    table(["F1", "PiFox", "trafilatura"], rows)


if __name__ == "__main__":
    main()
