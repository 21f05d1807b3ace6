"""The command line's parsers, and its agreement with the daemon on where things are."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pifoxctl import PifoxError, settings, terminal
from pifoxctl.arguments import UsageError, parse
from pifoxctl.connection import Lines
from pifoxctl.forms import target
from pifoxd.common import config

USAGE = "type TARGET [TEXT] [--enter] [--tab=TAB]"


@given(st.text(), st.text(), st.text(min_size=1))
def test_any_text_gets_through(first, second, tab):
    given = parse([f"--tab={tab}", "--enter", "--", first, second], USAGE, "")
    assert given == {"target": first, "text": second, "tab": tab, "enter": ""}


@given(
    st.lists(
        st.sampled_from(["a", "-1", "", "--", "--tab", "--tab=", "--enter", "--enter=x", "--no"]), max_size=5
    )
)
def test_a_command_line_is_read_whole_or_refused(argv):
    try:
        given = parse(argv, USAGE, "")
    except UsageError as error:
        assert "usage: pifoxctl type" in str(error)
    else:
        assert "target" in given and given.get("tab") != "" and not given.get("enter")


def test_options_go_anywhere_and_words_join():
    assert parse(["a", "--tab", "t", "-b", "c"], "search WORDS... [--tab=TAB]", "") == {
        "words": "a -b c",
        "tab": "t",
    }


def test_a_target_is_a_ref_or_a_selector():
    assert [target(word) for word in ("e12", "[e12]", "@e12")] == [{"ref": "e12"}] * 3
    assert all(target(word) == {"selector": word} for word in ("em", "e", "#e12", "[name=e1]", "text=e1"))


@given(st.lists(st.lists(st.sampled_from([b"\n", b"\r", b"a", "\u2028".encode()])).map(b"".join)))
def test_lines_do_not_depend_on_how_the_bytes_arrive(chunks):
    lines = Lines()
    assert [line for chunk in chunks for line in lines.feed(chunk)] == b"".join(chunks).split(b"\n")[:-1]


@given(st.text(st.characters(max_codepoint=0x2100)))
def test_no_control_code_is_printed(text):
    assert {c for c in terminal.clean(text) if unicodedata.category(c) == "Cc"} <= {"\n", "\t"}


@pytest.mark.parametrize(
    "variables", [{}, {"PIFOX_SOCKET": " b.sock ", "PIFOX_SESSION": "two"}, {"PIFOX_SOCKET": ""}]
)
@pytest.mark.parametrize(
    "text",
    [
        "",
        "# socket = 'no'\nport = 1",
        '\ufeffsocket = "a.sock"\r\nsession = "one"\r\n',
        "  'socket' = '~/a.sock'",
        "socket = ''",
        "home = 'elsewhere'",
    ],
)
def test_client_and_daemon_read_settings_alike(tmp_path, monkeypatch, text, variables):
    (tmp_path / ".pifox").mkdir()
    (tmp_path / ".pifox" / "config.toml").write_bytes(text.encode())
    monkeypatch.setenv("HOME", str(tmp_path))
    daemon = config.load(variables).settings
    assert settings.socket_path(variables) == str(daemon.socket)
    assert (settings.home(variables), settings.session(variables)) == (str(daemon.home), daemon.session)


@pytest.mark.parametrize("text", ["socket = /no/quotes", "socket = 5"])
def test_an_unreadable_socket_setting_is_named(tmp_path, text):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(PifoxError, match=r"config\.toml"):
        settings.socket_path({"PIFOX_HOME": str(tmp_path)})
