"""Cookie files, as exporters write them and as people mangle them."""

import json
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pifoxd.common.errors import ToolError
from pifoxd.profiles import cookie_file
from pifoxd.profiles.cookie_file import parse

LATER = 4_102_444_800  # the year 2100
CLEAN = (
    "# Netscape HTTP Cookie File\n"
    f".books.test\tTRUE\t/\tFALSE\t{LATER}\twide\ta=b\n"
    f"#HttpOnly_books.test\tFALSE\t/cart\tTRUE\t{LATER}\tguarded\tx y\n"
    "books.test\tFALSE\t/\tFALSE\t0\tbrief\t3\n"
    f"books.test\tFALSE\t/\tFALSE\t{LATER}\tblank\t\n"
)
EXPORTED = (
    "\r\n"
    f"books.test\ttrue\t/\tfalse\t{LATER * 1000}\twide\ta=b\r\n"
    f"#HttpOnly_books.test\tfalse\t/cart\ttrue\t{(LATER + 11_644_473_600) * 10**6}\tguarded\tx y\r\n"
    "\r\n"
    "books.test\tFALSE\t/\tFALSE\t\tbrief\t3\r\n"
    f"books.test\tFALSE\t/\tFALSE\t{LATER}.0\tblank"
)


def cookie(name, value, **rest):
    usual = {"domain": "books.test", "path": "/", "secure": False, "httpOnly": False, "expires": LATER}
    return {"name": name, "value": value, **usual, **rest}


FOUR = [
    cookie("wide", "a=b", domain=".books.test"),
    cookie("guarded", "x y", path="/cart", secure=True, httpOnly=True),
    cookie("brief", "3", expires=-1),
    cookie("blank", ""),
]


def as_extension(one):
    rest = {key: one[key] for key in ("name", "value", "domain", "path", "secure", "httpOnly")}
    when = {"expirationDate": one["expires"]} if one["expires"] > 0 else {"session": True}
    return rest | when | {"hostOnly": one["domain"][0] != ".", "sameSite": None, "storeId": "0"}


def as_quick_manager(one):
    return {
        "Host raw": f"https://{one['domain']}/",
        "Name raw": one["name"],
        "Path raw": one["path"],
        "Content raw": one["value"],
        "Expires raw": str(max(one["expires"], 0)),
        "Send for raw": json.dumps(one["secure"]),
        "HTTP only raw": json.dumps(one["httpOnly"]),
        "This domain only raw": json.dumps(one["domain"][0] != "."),
    }


FORMS = {
    "clean": CLEAN.encode(),
    "exported": EXPORTED.encode("utf-8-sig"),
    "from PowerShell": CLEAN.encode("utf-16"),
    "old Mac": CLEAN.replace("\n", "\r").encode(),
    "pasted": CLEAN.replace("\t", "    ").encode(),
    "extension": json.dumps([*map(as_extension, FOUR)], indent=2).encode("utf-8-sig"),
    "Cookie Quick Manager": json.dumps([*map(as_quick_manager, FOUR)]).encode(),
    "from a chat": f"// mine\n```json\n{json.dumps(FOUR)}\n```\n".encode(),
    "Playwright": json.dumps({"cookies": FOUR, "origins": []}).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_cookies(tmp_path, form):
    (tmp_path / "cookies").write_bytes(FORMS[form])
    found = cookie_file.read(tmp_path / "cookies", None)
    assert (list(found.cookies.values()), found.refused, found.expired) == (FOUR, {}, [])


@pytest.mark.parametrize("suffix", ["books.test", ".books.test", "*.Books.test", "https://books.test/login"])
def test_a_suffix_matches_whole_labels_and_a_bad_line_costs_only_itself(suffix):
    found = parse(
        f".books.test\tTRUE\t/\tFALSE\t{LATER}\tours\t1\n"
        "a stray remark, and no cookie at all\n"
        f".notbooks.test\tTRUE\t/\tFALSE\t{LATER}\tforeign\t2\n"
        "books.test\tFALSE\t/\tFALSE\t1000000000\tstale\t3\n"
        f"www.books.test\tFALSE\t/\tFALSE\t{LATER}\tbelow\t4\n"
        f"books.test.evil.test\tFALSE\t/\tFALSE\t{LATER}\tforeign\t5\n"
        "books.test\tFALSE\t/\tFALSE\tsoon\tundated\t6\n"
        f"books.test\tFALSE\t/\tFALSE\t0\thuge\t{'x' * 5000}\n"
        "books.test\tFALSE\t/\tFALSE\t0\ttwo\t1; admin=1\n",
        suffix,
    )
    assert {at: one["name"] for at, one in found.cookies.items()} == {1: "ours", 5: "below"}
    assert (found.expired, found.elsewhere) == ([4], 2)
    assert sorted(found.refused.values()) == [[2], [7], [8], [9]]


def test_what_browsers_would_drop_is_mended():
    entries = [
        {"name": "__Host-id", "value": "1", "domain": ".books.test"},
        {"name": "open", "value": 7, "url": "http://BÜCHER.test:8080/x", "sameSite": "no_restriction"},
        {"name": "part", "value": "", "domain": "[::1]", "partitionKey": {"topLevelSite": "https://a.test"}},
        {"name": "again", "value": "old", "domain": "books.test"},
        {"name": "again", "value": "new", "domain": "books.test", "sameSite": "STRICT", "expiry": 1e30},
    ]
    assert list(parse(json.dumps(entries)).cookies.values()) == [
        cookie("__Host-id", "1", secure=True, expires=-1),
        cookie("open", "7", domain="xn--bcher-kva.test", expires=-1),
        cookie("part", "", domain="[::1]", expires=-1, partitionKey="https://a.test"),
        cookie("again", "new", sameSite="Strict", expires=cookie_file.LAST_SECOND),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[{"name": "hush"\n', "not valid JSON at line 2"),
        ('{"hush": 1}', "neither a list"),
        ('{"cookies": [], "origins": [{"origin": "file:///hush"}]}', "`origins`"),
        ('{"hush":' * 100_000, "not valid JSON"),
        ("SQLite format 3\0hush", "--from"),
    ],
    ids=range(5),
)
def test_a_file_of_another_kind_is_named_but_not_quoted(text, words):
    with pytest.raises(ToolError, match=words) as caught:
        parse(text)
    assert "hush" not in caught.value.message


def test_limits(tmp_path, monkeypatch):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(cookie_file.MAX_BYTES + 1)
    with pytest.raises(ToolError, match="over 64 MB"):
        cookie_file.read(tmp_path / "big", None)
    monkeypatch.setattr(cookie_file, "MAX_ENTRIES", 3)
    with pytest.raises(ToolError, match="over 3 cookies"):
        parse(CLEAN)


WORD = st.text(string.ascii_letters + string.digits + "-_.%#", min_size=1, max_size=8)
JUNK = st.text(st.characters(exclude_characters="\r\n"), max_size=30).map("!{}".format)


@given(st.dictionaries(WORD, WORD | st.just(""), max_size=8), st.data())
def test_junk_between_lines_changes_only_their_numbers(values, data):
    lines = [f"books.test\tFALSE\t/\tFALSE\t{LATER}\t{name}\t{value}" for name, value in values.items()]
    for junk in data.draw(st.lists(JUNK, max_size=4)):
        lines.insert(data.draw(st.integers(0, len(lines))), junk)
    found = parse(data.draw(st.sampled_from(["\n", "\r\n", "\r"])).join(lines))
    assert list(found.cookies.values()) == [cookie(*pair) for pair in values.items()]
    refused = sorted(at for some in found.refused.values() for at in some)
    assert refused == [at for at, line in enumerate(lines, 1) if line.startswith("!")]


ODD = st.sampled_from(
    ["books.test", "[::1", "/", "TRUE", "inf", "1e999", "-5", "\ud83d", "a\0", "é", "1.2.3.999"]
)
ANY = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | ODD
KEYS = ["domain", "url", "name", "value", "path", "expires", "secure", "sameSite", "partitionKey", "Host raw"]
CHANGES = st.dictionaries(st.sampled_from(KEYS), ANY | st.lists(ANY, max_size=1), max_size=3)


@given(st.lists(CHANGES, max_size=6), st.lists(st.tuples(st.integers(0, 6), ANY), max_size=6))
def test_each_entry_is_counted_once_and_only_sound_cookies_come_out(changes, swaps):
    entries = [cookie(f"n{at}", "v", path=f"/{at}") | change for at, change in enumerate(changes)]
    rows = [["books.test", "FALSE", f"/{at}", "FALSE", "0", f"n{at}", "v"] for at in range(len(swaps))]
    for row, (column, value) in zip(rows, swaps, strict=True):
        row[column] = "!" * (column == 0) + str(value).replace("\n", "").replace("\r", "")
    for text, count in (json.dumps(entries), len(entries)), ("\n".join(map("\t".join, rows)), len(rows)):
        found = parse(text)
        numbers = [*found.cookies, *found.expired, *(at for some in found.refused.values() for at in some)]
        assert sorted(numbers) == list(range(1, count + 1))
        json.dumps(list(found.cookies.values()), allow_nan=False, ensure_ascii=False).encode()
        for one in found.cookies.values():
            assert one["expires"] == -1 or 0 < one["expires"] <= cookie_file.LAST_SECOND
            assert not set(one["name"] + one["value"] + one["path"]) & set(";\r\n\0")
