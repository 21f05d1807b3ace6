"""What counts as the same value, and which option some text names."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from pifoxd.common.errors import ToolError
from pifoxd.tabs.input import options, sameness
from pifoxd.tabs.input.options import Option
from pifoxd.tabs.input.sameness import Verdict

DIGITS = st.text("0123456789", min_size=2, max_size=22)
LABELS = st.lists(
    st.text("abAB (),", min_size=1, max_size=6).map(lambda text: " ".join(text.split())),
    unique=True,
    min_size=1,
)


@pytest.mark.parametrize(
    ("wanted", "held"),
    [
        ("5551234567", "(555) 123-4567"),
        ("5551234567", "+1 555 123 4567"),
        ("1234.5", "$1,234.50"),
        ("gb82west1234", "GB82 WEST 1234"),
        ("3/4/2031", "03/04/2031"),
        ("", "(___) ___-____"),
        (" Ann ", "Ann"),
    ],
)
def test_formatting_keeps_the_meaning(wanted, held):
    assert sameness.of_field(wanted, held) is Verdict.FORMATTED


@pytest.mark.parametrize(
    ("wanted", "held"),
    [
        ("12.50", "1250"),
        ("1250", "12.50"),
        ("-5", "5"),
        ("01234", "1234"),
        ("1/12/2031", "11/22/031"),
        ("10 kg", "10"),
        ("Ann Lee", "AnnLee"),
        ("a\nb", "a b"),
        ("", "old"),
    ],
)
def test_another_meaning_is_different(wanted, held):
    assert sameness.of_field(wanted, held) is Verdict.DIFFERENT


@given(DIGITS, st.data())
def test_a_cut_number_is_never_the_same(digits, data):
    held = digits[: data.draw(st.integers(0, len(digits) - 1))]
    assume(digits.strip("0"))
    assert sameness.of_field(digits, held) is Verdict.DIFFERENT


@given(DIGITS, st.data())
def test_a_changed_digit_is_never_the_same(digits, data):
    at = data.draw(st.integers(0, len(digits) - 1))
    held = digits[:at] + str((int(digits[at]) + 1) % 10) + digits[at + 1 :]
    assert sameness.of_field(digits, held) is Verdict.DIFFERENT


@given(st.text("0123456789", min_size=12, max_size=19))
def test_a_card_in_groups_is_the_same(digits):
    held = " ".join(digits[at : at + 4] for at in range(0, len(digits), 4))
    assert sameness.of_field(digits, held) is Verdict.FORMATTED


@given(st.text(), st.text())
def test_any_two_texts_get_a_verdict(wanted, held):
    assert (sameness.of_field(wanted, held) is Verdict.EXACT) == (wanted == held)


@given(st.text("ab \n", max_size=12))
def test_indentation_counts_in_a_document(text):
    assert sameness.of_document(f"x\n{text}y", f"x\n {text}y") is Verdict.DIFFERENT


@given(LABELS, st.data())
def test_a_whole_label_names_its_own_option(labels, data):
    at = data.draw(st.integers(0, len(labels) - 1))
    listed = [Option(label, id=number) for number, label in enumerate(labels, 1)]
    assert options.exact(listed, labels[at]) == at


def test_a_start_of_two_labels_names_neither():
    listed = [Option("Paris (FR)", "fr"), Option("Paris (US)", "us"), Option("Parisian", "x")]
    with pytest.raises(ToolError, match="give one whole"):
        options.loose(listed, "Paris")
    assert options.loose(listed[1:], "Paris") == 0
    assert options.loose(listed[2:], "Paris") is None
