"""Works ten widgets of the W3C's ARIA Authoring Practices from tool results alone.

    python -m tests.bench.aria FOLDER

FOLDER is a checkout of w3c/aria-practices. A script succeeds if the results show the state that it set out
to reach, and a fresh look agrees. Calls and bytes count from the first snapshot to the last action.
"""

import sys

from tests.bench import agent as agents
from tests.bench.agent import click, fill, press, step

WIDGETS = {}


def widget(page):
    """A script gives the line that should now be on the page, as arguments for `Agent.all`."""
    return lambda script: WIDGETS.setdefault(script.__name__.replace("_", "-"), (page, script))


@widget("accordion/examples/accordion")
def accordion(agent):
    agent.do(click(agent.one("button", "Billing Address")))
    agent.do(fill(agent.one("textbox", "Zip Code:"), "90210"))
    return {"name": "Zip Code:", "value": "90210"}


@widget("combobox/examples/combobox-select-only")
def select_only(agent):
    agent.do(step("select", agent.one("combobox", "Favorite Fruit"), "Huckleberry"))
    return {"name": "Favorite Fruit", "value": "Huckleberry", "state": "collapsed"}


@widget("combobox/examples/combobox-autocomplete-list")
def autocomplete(agent):
    agent.do(fill(agent.one("combobox", "State"), "New"))
    if len(agent.all("option")) != 4:
        raise ValueError("the list was not narrowed to the four states that start with New")
    agent.do(click(agent.one("option", "New Mexico")))
    return {"name": "State", "value": "New Mexico"}


@widget("dialog-modal/examples/datepicker-dialog")
def date_picker(agent):
    agent.do(fill(agent.one("textbox", "Date"), "2/3/2031"), click(agent.one("button", "Choose Date")))
    agent.do(click(agent.one("button", "next month")))
    agent.do(click(agent.one(name="17", ref="e")))
    return {"name": "Date", "value": "3/17/2031"}


@widget("dialog-modal/examples/dialog")
def modal_dialog(agent):
    agent.do(click(agent.one("button", "Add Delivery Address")))
    agent.do(fill(agent.one("textbox", "Street:"), "1 Main St"), click(agent.one("button", "Add")))
    return {"role": "dialog", "name": "Address Added"}


@widget("listbox/examples/listbox-rearrangeable")
def listbox(agent):
    chosen = ["Leather seats", "Food synthesizer"]
    agent.do(step("select", agent.one("listbox", "Available upgrades:"), values=chosen))
    agent.do(click(agent.one("button", "Add")))
    return {"name": "Last change: Added 2 items to chosen features."}


@widget("menubar/examples/menubar-editor")
def menubar(agent):
    agent.do(click(agent.one("menuitem", "Style/Color")))
    agent.do(click(agent.one("menuitemcheckbox", "Italic")), click(agent.one("menuitem", "Style/Color")))
    return {"name": "Italic", "state": "checked"}


@widget("slider/examples/slider-temperature")
def slider(agent):
    knob = agent.one("slider", "Temperature")
    agent.do(press("PageUp", knob), *[press("ArrowDown", knob)] * 3)
    return {"role": "slider", "value": "26.7"}


@widget("table/examples/sortable-table")
def sortable_table(agent):
    agent.do(click(agent.one("button", "Favorite Number")))
    return {"name": "Favorite Number", "state": "descending"}


@widget("treeview/examples/treeview-1a")
def tree(agent):
    for name in ("Reports", "report-2", "report-2B.docx"):
        agent.do(click(agent.one("treeitem", name)))
    return {"role": "textbox", "value": "report-2B.docx"}


def episode(agent, site, folder, task, seed):
    page, script = WIDGETS[task]
    url = agents.serve(site, folder, f"content/patterns/{page}.html")
    agent.client.call("camofox_create_tab", url=url)
    agent.look()
    goal = script(agent)
    agent.one(**goal)
    judge = agents.Agent(agent.client)
    judge.look(query=goal.get("name") or goal["value"])
    return bool(judge.all(**goal))


if __name__ == "__main__":
    parser = agents.options(__doc__)
    parser.add_argument("folder")
    given = parser.parse_args()
    sys.exit(agents.run(given, given.folder, WIDGETS, episode))
