"""The focus, among several tabs and in frames."""

import time

import pytest


@pytest.mark.also("firefox")
def test_a_tab_behind_others_gets_its_focus_events_and_keeps_the_focus(open_page):
    tab = open_page(
        "<script>log = []</script><input id=a onfocus='log.push(`in`)' onchange='log.push(`changed`)'>"
        "<input id=b onblur='log.push(`out`)'>"
    )
    open_page("Newer")
    tab.act(*({"action": "type", "selector": field, "text": "x"} for field in ("#a", "#b")))
    time.sleep(1)  # in which the daemon prepares for the next tab
    assert tab.js("log") == ["in", "changed"]


def test_a_password_typed_at_the_focus_is_masked_in_a_frame_and_a_shadow_root(open_page, site):
    field = "<input type=password aria-label=Key oninput=this.nextSibling.value=this.value><output></output>"
    inner = site.page(f"<div><template shadowrootmode=open>{field}</template></div>")
    tab = open_page(f"<iframe src={inner.replace('127.0.0.1', 'localhost')}></iframe>")
    text = tab.act({"action": "click", "on": '"Key"'}, {"action": "type", "text": "hunter22"})
    assert '+  "••••"' in text and "hunter22" not in text
