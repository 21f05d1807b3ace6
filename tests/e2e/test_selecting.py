"""`select` sets a control's own options, and says no more of its list than it saw."""

import pytest

# `several`, `closes` and `roles` are the ways in which such lists differ.
PICKER = """
<div role=toolbar><button role=menuitem onclick="chosen = ['the toolbar']">Fig</button></div>
<div id=box role=combobox tabindex=0 aria-label=Fruit aria-expanded=false aria-controls=list
  style="border:1px solid;width:200px;height:20px"></div>
<div id=list hidden style="position:absolute;width:200px;background:white"></div>
<script>
var chosen = several ? ['Kiwi', 'Lime'] : ['Kiwi'];
if (roles) Object.assign(list, { role: 'listbox', ariaMultiSelectable: several });
function draw(isOpen) {
  box.textContent = chosen.join(', ');
  box.ariaExpanded = isOpen;
  list.hidden = !isOpen;
  list.innerHTML = ['Kiwi', 'Lime', 'Pear (ripe, sweet)', 'Plum'].map((one) =>
    `<div ${roles ? `role=option aria-selected=${chosen.includes(one)}` : ''}>${one}</div>`).join('');
}
box.onclick = () => draw(list.hidden);
list.onclick = ({ target: { textContent: one } }) => {
  chosen = !several ? [one] : chosen.includes(one) ? chosen.filter((other) => other != one) : [...chosen, one];
  draw(!closes);
};
draw(false);
</script>"""
VIRTUAL = """
<div id=box role=combobox tabindex=0 aria-label=Seat aria-expanded=false aria-controls=list>None</div>
<div id=list role=listbox hidden style="position:relative;height:100px;width:200px;overflow:auto">
<div id=sheet style="height:3000px"></div></div>
<script>
list.onscroll = () => sheet.innerHTML = [0, 1, 2, 3, 4].map((n) => n + Math.floor(list.scrollTop / 25)).filter((n) => n < 120)
  .map((n) => `<div role=option style="position:absolute;height:25px;top:${n * 25}px">Seat ${n}</div>`).join('');
box.onclick = () => { box.ariaExpanded = list.hidden; list.hidden = !list.hidden; list.onscroll() };
list.onclick = ({ target }) => { box.textContent = target.textContent; box.click() };
</script>"""


@pytest.fixture
def picker(open_page):
    def make(several=False, closes=True, roles=True):
        ways = f"several = {several:d} > 0, closes = {closes:d}, roles = {roles:d}"
        return open_page(f"<script>var {ways}</script>{PICKER}")

    return make


def choose(tab, wanted, on="combobox"):
    return tab.act({"action": "select", "on": on, "values" if isinstance(wanted, list) else "text": wanted})


@pytest.mark.parametrize("roles", [True, False])
def test_an_option_is_chosen_by_its_label_without_the_remark(picker, roles):
    tab = picker(roles=roles)
    choose(tab, "Pear")
    assert tab.js("[chosen, list.hidden]") == [["Pear (ripe, sweet)"], True]


def test_a_chosen_option_stays_chosen(picker):
    tab = picker(several=True, closes=False)
    choose(tab, "Lime")
    assert tab.js("[chosen, list.hidden]") == [["Kiwi", "Lime"], True]


@pytest.mark.parametrize("closes", [True, False])
def test_values_are_all_that_is_chosen_afterwards(picker, closes):
    tab = picker(several=True, closes=closes)
    choose(tab, ["Plum", "Lime"])
    assert tab.js("[chosen, list.hidden]") == [["Lime", "Plum"], True]


def test_an_option_that_cannot_be_unchosen_is_a_mismatch(picker, fails):
    tab = picker(several=True, closes=False)
    tab.js(
        "list.addEventListener('click', (event) => event.target.textContent == 'Kiwi' && event.stopPropagation(), true)"
    )
    with fails("mismatch", "Kiwi"):
        choose(tab, ["Plum"])


def test_another_widgets_option_is_left_alone(picker, fails):
    tab = picker()
    with fails("not_found", '"Plum"'):
        choose(tab, "Fig")
    assert tab.js("[chosen, list.hidden]") == [["Kiwi"], True]


def test_a_virtual_list_is_scrolled_through(open_page, fails):
    tab = open_page(VIRTUAL)
    choose(tab, "Seat 97")
    assert tab.js("box.textContent") == "Seat 97"
    with fails("not_found", "has no option", "100 more"):
        choose(tab, "Row 1")


def test_a_list_that_says_it_has_more_is_not_taken_for_whole(open_page, fails):
    tab = open_page(
        "<div role=listbox aria-label=Part><div role=option aria-setsize=500>A-1</div><div role=option>A-2</div></div>"
    )
    with fails("not_found", "Only a part"):
        choose(tab, "A-420", on="listbox")


def test_a_choice_that_the_page_takes_back_is_a_mismatch(open_page, fails):
    tab = open_page(
        "<select aria-label=Tier onchange='setTimeout(() => this.selectedIndex = 0, 30)'><option>Basic<option>Gold</select>"
    )
    with fails("mismatch", 'holds "Basic", not "Gold"'):
        choose(tab, "Gold")


def test_a_refused_choice_leaves_no_guard_behind(open_page, fails, tmp_path):
    (tmp_path / "a.txt").write_text("a")
    tab = open_page(
        "<select aria-label=Tier><option>Basic</select><input type=file aria-label=Scan onchange='got = 1'>"
    )
    with fails("not_found"):
        choose(tab, "Gold")
    tab.act({"action": "upload", "on": "Scan", "text": "a.txt"})
    assert tab.js("got") == 1


def test_a_dialog_that_an_option_opens_is_left_open(open_page):
    tab = open_page(
        "<button onclick='menu.hidden = false'>File</button>"
        "<div id=menu hidden style='position:absolute' onclick='menu.hidden = true; box.show()'><p>Open<p>Import</div>"
        "<dialog id=box><ul role=tree><li role=treeitem>Library</ul></dialog>"
        "<script>onkeydown = () => box.close()</script>"
    )
    assert "Library" in tab.act({"action": "select", "on": '"File"', "text": "Import"})
    assert tab.js("box.open")
