"""What is derived from the registry, and YouTube's addresses."""

import pytest

from pifoxd.common.errors import ToolError
from pifoxd.tools import reference, youtube
from tests.rig import ROOT


def test_the_reference_page_is_the_registrys():
    assert (ROOT / "docs" / "tools.md").read_text("utf-8") == reference.markdown() + "\n", "run `make tools`"


def test_any_form_of_a_videos_address_gives_its_watch_page():
    video = "aB3_-456789"
    for form in (
        "{}",
        "youtu.be/{}?t=3",
        "https://m.youtube.com/watch?list=x&v={}",
        "youtube.com/shorts/{}/",
    ):
        assert youtube.watch_page(form.format(video)) == f"https://www.youtube.com/watch?v={video}"
    with pytest.raises(ToolError, match="names no video"):
        youtube.watch_page("https://www.youtube.com/watch?v=a%26b")
