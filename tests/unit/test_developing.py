"""Source maps, globs and the addresses of local files."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pifoxd.common.source_map import SourceMap
from pifoxd.policy import local_files, urls

DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
PLACE = st.tuples(st.integers(0, 6), st.integers(0, 100_000))


def written(number):
    rest, text = abs(number) << 1 | (number < 0), ""
    while rest > 31:
        rest, text = rest >> 5, text + DIGITS[rest & 31 | 32]
    return text + DIGITS[rest]


@given(st.dictionaries(PLACE, st.tuples(st.integers(0, 2), st.integers(0, 9999), st.integers(0, 500))), PLACE)
def test_a_place_maps_to_the_last_segment_before_it_on_its_line(segments, asked):
    lines, before = [], (0, 0, 0)
    for number in range(7):
        column, parts = 0, []
        for (_, at), origin in sorted(one for one in segments.items() if one[0][0] == number):
            steps = [at - column, *(new - old for new, old in zip(origin, before, strict=True))]
            parts.append("".join(map(written, steps)))
            column, before = at, origin
        lines.append(",".join(parts))
    place = asked[0] + 1, asked[1] + 1
    found = SourceMap(";".join(lines), ["0", "1", "2"]).origins({place}).get(place)
    nearest = max((one for one in segments if one[0] == asked[0] and one <= asked), default=None)
    assert (found and (int(found.source), found.line - 1, found.column - 1)) == segments.get(nearest)


@pytest.mark.parametrize(
    ("glob", "matched", "others"),
    [
        ("**/api/items", "/api/items /v1/api/items?page=2", "/api/items/1 /api/itemsx"),
        ("/api/*", "/api/a /api/", "/api/a/b /v1/api/a"),
        ("/api/**/rows", "/api/rows /api/a/b/rows", "/api/arows"),
        ("*.{png,jpg}", "/a/b.png /c.jpg?v=1", "/a.gif /png"),
        ("http://a.test/x?q=1", "/x?q=1", "/x /xxq=1"),
        ("api/items", "/api/items", "/myapi/items"),
    ],
)
def test_globs(glob, matched, others):
    paths = [*matched.split(), *others.split()]
    assert [
        path for path in paths if re.search(urls.glob_pattern(glob), f"http://a.test{path}")
    ] == matched.split()


def test_what_names_a_local_file():
    for url in "index.html", "./a.svg", "dist/index.html", "/srv/a.html", "file:///srv/a%20b.html#top":
        assert local_files.named_by(url), url
    for url in (
        "example.com/a.html",
        "localhost/a.html",
        "localhost:3000/a.html",
        "//example.com/",
        "file://host/a.html",
    ):
        assert not local_files.named_by(url), url
