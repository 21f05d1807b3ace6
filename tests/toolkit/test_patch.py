"""apply_patch, on real files, by random edits, and beside the real Codex CLI."""

import difflib
import os
import stat
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pifoxctl import ToolFailed
from pifoxd.common import files
from pifoxd.common.errors import ToolError
from pifoxd.toolkit.patch import editing, parsing
from pifoxd.toolkit.patch.applying import Plan
from tests import npm

CODE = "def a():\n    return 1\n\ndef b():\n    return 1\n"
# Each has the files before, the sections, and the files after, or None for a refusal. Codex does the same.
AS_CODEX = {
    "add": ({}, "*** Add File: d/e/new\n+é\n+", {"d/e/new": "é\n\n"}),
    "replace": ({"f": "old\n"}, "*** Add File: f\n+new", {"f": "new\n"}),
    "delete": ({"f": "x", "g": "y"}, "*** Delete File: f", {"g": "y"}),
    "move": ({"f": "a\n"}, "*** Update File: f\n*** Move to: d/g\n@@\n-a\n+b", {"d/g": "b\n"}),
    "anchor": (
        {"f": CODE},
        "*** Update File: f\n@@ def b():\n-    return 1\n+    return 2",
        {"f": CODE[:-2] + "2\n"},
    ),
    "first match": ({"f": "x\nx\n"}, "*** Update File: f\n-x\n+y", {"f": "y\nx\n"}),
    "at the end": ({"f": "x\nx\n"}, "*** Update File: f\n@@\n-x\n+y\n*** End of File", {"f": "x\ny\n"}),
    "exact first": ({"f": " x\nx\n"}, "*** Update File: f\n@@\n-x\n+y", {"f": " x\ny\n"}),
    "loose": ({"f": "  “a” – b \n"}, '*** Update File: f\n@@\n-"a" - b\n+c', {"f": "c\n"}),
    "append": ({"f": "a\n"}, "*** Update File: f\n@@\n+b", {"f": "a\nb\n"}),
    "crlf": ({"f": "a\r\nb\r\n"}, "*** Update File: f\n@@\n a\n+c\n b", {"f": "a\r\nc\r\nb\r\n"}),
    "last line": ({"f": "a"}, "*** Update File: f\n@@\n-a\n+b", {"f": "b\n"}),
    "bare blank": ({"f": "a\n\nb\n"}, "*** Update File: f\n@@\n a\n\n-b\n+c", {"f": "a\n\nc\n"}),
    "no match": ({"f": "a\n"}, "*** Update File: f\n@@\n-z\n+b", None),
    "out of order": ({"f": "a\nb\n"}, "*** Update File: f\n@@\n-b\n+c\n@@\n-a\n+d", None),
    "no hunk": ({"f": "a\n"}, "*** Update File: f", None),
    "no file": ({}, "*** Delete File: f", None),
    "folder": ({"d/f": "a"}, "*** Delete File: d", None),
    "bad header": ({}, "*** Make File: f", None),
}
ON_PURPOSE = {
    "insert at its anchor": (
        {"f": CODE},
        "*** Update File: f\n@@ def a():\n+    pass",
        {"f": CODE.replace("\n", "\n    pass\n", 1)},
    ),
    "all or nothing": ({}, "*** Add File: f\n+a\n*** Update File: g\n@@\n-a\n+b", None),
    "no final break is added": ({"f": "a\nb"}, "*** Update File: f\n@@\n-a\n+c", {"f": "c\nb"}),
    "only a move": ({"f": "a"}, "*** Update File: f\n*** Move to: g", {"g": "a"}),
    "line numbers": ({"f": "a\n"}, "*** Update File: f\n@@ -1,1 +1,1 @@\n-a\n+b", {"f": "b\n"}),
}


def whole(sections):
    return f"*** Begin Patch\n{sections}\n*** End Patch\n"


def lay(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def found(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes().decode()
        for path in folder.rglob("*")
        if path.is_file()
    }


@pytest.fixture(scope="module")
def codex(node):
    with npm.installed(Path(__file__).parent.parent / "hosts", node) as folder:
        return next(
            path for path in folder.glob("node_modules/@openai/codex-*/vendor/**/codex") if path.is_file()
        )


@pytest.mark.parametrize("name", AS_CODEX | ON_PURPOSE)
def test_beside_codex(client, tmp_path, tmp_path_factory, codex, name):
    before, sections, after = (AS_CODEX | ON_PURPOSE)[name]
    theirs = tmp_path_factory.mktemp("codex")
    for folder in tmp_path, theirs:
        lay(folder, before)
    if after is None:
        with pytest.raises(ToolFailed, match="othing was changed"):
            client.call("apply_patch", input=whole(sections))
    else:
        client.call("apply_patch", input=whole(sections))
    assert found(tmp_path) == (before if after is None else after)
    env = {"HOME": str(tmp_path_factory.mktemp("home")), "CODEX_APPLY_PATCH_PRESERVE_LINE_ENDINGS": "1"}
    subprocess.run(
        [codex, "--codex-run-as-apply-patch", whole(sections)], cwd=theirs, env=env, capture_output=True
    )
    assert (found(theirs) == found(tmp_path)) == (name in AS_CODEX)


LINES = st.lists(
    st.sampled_from(["", " ", "a", " a", "b", "@@", "+", "-x", "*** End Patch", "é\u2028", "\f"]), max_size=25
)


@given(LINES, LINES, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]))
def test_any_edit_comes_out_exactly(old, new, end, bom):
    old = ["top", *old]
    new = ["top", *new]
    rows = list(difflib.unified_diff(old, new, n=100, lineterm=""))[3:] or [" top"]
    [section] = parsing.parse(whole("*** Update File: f\n@@\n" + "\n".join(rows)).replace("\n", end))
    before, after = ((bom + "".join(line + end for line in lines)).encode() for lines in (old, new))
    assert editing.edit("f", before, section.hunks, []) == after


@given(
    st.lists(st.sampled_from(["keep"] * 6 + ["drop", "change", "insert"]), min_size=1, max_size=80),
    st.integers(1, 3),
)
def test_many_hunks_come_out_exactly(edits, context):
    old = [f"line {at}" for at in range(len(edits) + 1)]
    results = {"keep": "{}", "drop": "", "change": "{}!", "insert": "new\n{}"}
    new = [
        line for at, edit in enumerate(edits) for line in results[edit].format(old[at]).splitlines()
    ] + old[-1:]
    rows = list(difflib.unified_diff(old, new, n=context, lineterm=""))[2:] or [" line 0"]
    [section] = parsing.parse(whole("*** Update File: f\n" + "\n".join(rows)))
    assert editing.edit("f", "\n".join(old).encode(), section.hunks, []) == "\n".join(new).encode()


PIECES = [
    "*** Update File: f",
    "*** Add File: f",
    "*** Delete File: f",
    "*** Move to: g",
    "*** End of File",
    "@@",
    "@@ a",
    " a",
    "-a",
    "+b",
    "",
    "x",
    " ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=8), st.sampled_from([b"", b"a", b"a\n\n", b"\xe9\ra\n"]))
def test_any_text_is_applied_or_refused_in_words(rows, content):
    try:
        for section in parsing.parse(whole("\n".join([PIECES[0], *rows]))):
            assert isinstance(editing.edit("f", content, section.hunks, []), bytes)
    except ToolError as error:
        assert b"othing was changed" in error.message.encode()


def test_modes_other_bytes_and_links_inside_are_kept(client, tmp_path):
    (tmp_path / "run").write_bytes(b"caf\xe9\nold\n")
    (tmp_path / "run").chmod(0o751)
    (tmp_path / "link").symlink_to("run")
    text = client.call(
        "apply_patch", input=whole("*** Update File: link\n-old\n+new\n*** Add File: d/f\n+x")
    ).text
    assert text == "Success. Updated the following files:\nA d/f\nM link"
    assert (tmp_path / "link").is_symlink() and (tmp_path / "run").read_bytes() == b"caf\xe9\nnew\n"
    umask = os.umask(0o022)
    os.umask(umask)
    modes = [stat.S_IMODE((tmp_path / name).stat().st_mode) for name in ("run", "d", "d/f")]
    assert modes == [0o751, 0o777 & ~umask, 0o666 & ~umask]
    client.call("apply_patch", input=whole("*** Delete File: link"))
    assert sorted(os.listdir(tmp_path)) == ["d", "run"]


@pytest.mark.parametrize(
    "path", ["../outside/f", "{outside}/f", "folder/f", "folder/new/f", "file", "dangling"]
)
def test_it_stays_in_the_folder(home, tmp_path, fails, path):
    lay(tmp_path, {"outside/f": "a\n", "in/g": "a\n"})
    for name, target in ("folder", "outside"), ("file", "outside/f"), ("dangling", "outside/none"):
        (tmp_path / "in" / name).symlink_to(tmp_path / target)
    path = path.format(outside=tmp_path / "outside")
    with home.client(cwd=tmp_path / "in") as client:
        for sections in (
            f"*** Add File: {path}\n+b",
            f"*** Update File: {path}\n-a\n+b",
            f"*** Update File: g\n*** Move to: {path}",
        ):
            with fails("blocked"):
                client.call("apply_patch", input=whole(sections))
    assert found(tmp_path / "outside") == {"f": "a\n"} and (tmp_path / "in/g").exists()


def test_a_failed_hunk_shows_the_nearest_match_and_a_repeated_one_is_named(client, tmp_path, fails):
    lay(tmp_path, {"f": CODE})
    with fails("not_found", "nearest match is at line 4", "4: def b():\n5!     return 1"):
        client.call(
            "apply_patch", input=whole("*** Update File: f\n@@\n def b():\n-    return 7\n+    return 2")
        )
    assert (
        "also matches at line 5"
        in client.call("apply_patch", input=whole("*** Update File: f\n-    return 1\n+    pass")).text
    )


def test_a_write_that_fails_puts_everything_back(tmp_path, monkeypatch):
    lay(tmp_path, before := {"a": "1\n", "b": "2\n", "c": "3\n"})
    plan, write = Plan(tmp_path, tmp_path, tmp_path / "home", 0o022), files.write
    for section in parsing.parse(
        whole(
            "*** Update File: a\n-1\n+9\n*** Delete File: b\n*** Add File: d/e\n+9\n*** Update File: c\n-3\n+9"
        )
    ):
        plan.add(section)

    def fill_the_disk(path, *rest):
        if path.name == "c":
            raise OSError(28, "No space left on device")
        write(path, *rest)

    monkeypatch.setattr(files, "write", fill_the_disk)
    with pytest.raises(OSError):
        plan.write()
    assert found(tmp_path) == before and not (tmp_path / "d").exists()


def test_a_heredoc_in_the_shell_is_a_patch(client, tmp_path):
    (tmp_path / "d").mkdir()
    result = client.call(
        "exec_command", cmd=f"cd d && apply_patch <<'EOF'\n{whole('*** Add File: f\n+$x')}EOF\n"
    )
    assert result.data["exit_code"] == 0 and found(tmp_path) == {"d/f": "$x\n"}
