"""A script for each MiniWoB++ task. It starts with the first snapshot read, and acts only by refs."""

import re
import time
from datetime import datetime
from itertools import pairwise

from pifoxctl import ToolFailed
from tests.bench.agent import click, fill, press, step

TASKS = {}


def task(script):
    TASKS[script.__name__.replace("_", "-")] = script
    return script


def submit(agent):
    return click(agent.one("button", "Submit"))


def arrows(handle, distance):
    return [press("ArrowRight" if distance > 0 else "ArrowLeft", handle)] * abs(distance)


@task
def login_user(agent):
    words = agent.read(r'username "(.*)" and the password "(.*)"')
    agent.do(*map(fill, agent.all("textbox"), words, strict=False), click(agent.one("button", "Login")))


@task
def enter_text(agent):
    agent.do(fill(agent.one("textbox"), *agent.read(r'Enter "(.*)"')), submit(agent))


@task
def enter_password(agent):
    [password] = agent.read(r'password "(.*)"')
    agent.do(*(fill(field, password) for field in agent.all("textbox")), submit(agent))


@task
def multi_layouts(agent):
    genre, director, year = agent.read(r"for (.*) movies directed by (.*) from year (\d+)")
    answers = {"Genre": genre, "Director": director, "Year": year, "Date": year}
    fields = agent.all("textbox")
    steps = [
        fill(field, text) for field in fields for label, text in answers.items() if label in field.context
    ]
    agent.do(*steps, click(next(one for one in agent.lines if one.name in ("Submit", "Search", "Go!"))))


@task
def form_sequence(agent):
    wanted, nth = agent.read(r"Select (-?\d+) with the slider, click the (\d)")
    [now] = agent.read(r"^(-?\d+)$")
    slide = arrows(agent.one(hint="slider"), int(wanted) - int(now))
    agent.do(*slide, step("check", agent.all("checkbox")[int(nth) - 1]), submit(agent))


@task
def choose_list(agent):
    agent.do(step("select", agent.one("combobox"), *agent.read("Select (.*) from the list")), submit(agent))


@task
def click_scroll_list(agent):
    [names] = agent.read("Select (.*) from the scroll list")
    agent.do(step("select", agent.one("listbox"), values=names.split(", ")), submit(agent))


@task
def click_checkboxes(agent):
    names = agent.read("Select (.*) and click")[0].split(", ")
    agent.do(*(step("check", box) for box in agent.all("checkbox") if box.name in names), submit(agent))


@task
def click_option(agent):
    agent.do(step("check", agent.one("radio", *agent.read("Select (.*) and click"))), submit(agent))


@task
def enter_date(agent):
    month, day, year = agent.read(r"(\d+)/(\d+)/(\d+)")
    agent.do(fill(agent.one("textbox", state="date"), f"{year}-{month}-{day}"), submit(agent))


@task
def enter_time(agent):
    time = datetime.strptime(agent.read("Enter (.*) as the time")[0], "%I:%M %p")
    agent.do(fill(agent.one("textbox", state="time"), f"{time:%H:%M}"), submit(agent))


def pick_date(agent, text):
    """Opens the calendar and turns its pages. Gives the step that clicks the day."""
    wanted = datetime.strptime(text, "%m/%d/%Y")
    agent.do(click(agent.one("textbox", state="readonly")))
    for _ in range(24):
        shown = datetime.strptime(agent.read(r"^([A-Z][a-z]+ \d{4})$")[0], "%B %Y")
        if shown == wanted.replace(day=1):
            break
        agent.do(click(agent.one(name="Prev" if wanted < shown else "Next")))
    return click(agent.one("link", str(wanted.day)))


@task
def choose_date_nodelay(agent):
    agent.do(pick_date(agent, *agent.read("Select (.*) as the date")), submit(agent))


@task
def click_dialog_2(agent):
    [label] = agent.read(r'labeled "(.*)"')
    agent.do(click(agent.one("button", "Close" if label == "x" else label)))


@task
def login_user_popup(agent):
    words = agent.read(r'username "(.*)" and the password "(.*)"')
    steps = [*map(fill, agent.all("textbox"), words, strict=False), click(agent.one("button", "OK"))]
    try:
        agent.do(*steps)
    except ToolFailed:
        if not agent.lines:
            agent.look()
        agent.do(click(agent.one("button", "Cancel")), *steps)


@task
def navigate_tree(agent):
    [name] = agent.read(r'named "(.*)"')
    closed = []
    while not agent.all(name=name):
        closed += agent.all(state="collapsed")
        agent.do(click(closed.pop()))
    agent.do(click(agent.one(name=name)))


@task
def click_menu(agent):
    *path, last = agent.read("Select (.*)")[0].split(">")
    for name, following in pairwise([*path, last]):
        agent.do(step("hover", agent.one("menuitem", name)))
        deadline = time.monotonic() + 10  # The submenu opens by a timer, which a busy machine delays.
        while not agent.all("menuitem", following) and time.monotonic() < deadline:
            agent.look()
    agent.do(click(agent.one("menuitem", last)))


def find_under_tabs(agent):
    [name] = agent.read(r'the link "(.*)"')
    closed = agent.all("tab", state="collapsed")
    while not agent.all("clickable", name):
        agent.do(click(closed.pop(0)))
    agent.do(click(agent.one("clickable", name)))


TASKS["click-tab-2"] = TASKS["click-collapsible-2-nodelay"] = find_under_tabs


@task
def use_autocomplete_nodelay(agent):
    start, end = agent.read(r'starts with "(.*?)"(?: and ends with "(.*)")?')
    agent.do(fill(agent.one("textbox"), start))
    offered = [one for one in agent.lines if one.ref and one.name.startswith(start)]
    agent.do(click(next(one for one in offered if one.name.endswith(end or ""))), submit(agent))


@task
def book_flight_nodelay(agent):
    best, origin, destination, day = agent.read(
        r"Book the (\w+) one-way flight from: (.*) to: (.*) on (.*)\."
    )
    for label, place in (("From:", origin), ("To:", destination)):
        agent.do(fill(agent.one("textbox", label), place))
        offered = [one for one in agent.lines if one.ref and place in one.name]
        agent.do(click(next(one for one in offered if f"({place})" in one.name or len(place) > 3)))
    agent.do(pick_date(agent, day), click(agent.one("button", "Search")))
    buttons = [one for one in agent.all("button") if one.name.startswith("Book flight")]
    if best == "cheapest":
        costs = [int(one.name.rpartition("$")[2]) for one in buttons]
    else:
        times = re.findall(r"(\d+)h (\d+)m", " ".join(one.name for one in agent.all("text")))
        costs = [int(hours) * 60 + int(minutes) for hours, minutes in times]
    agent.do(click(buttons[costs.index(min(costs))]))


@task
def use_slider(agent):
    [wanted], [now] = agent.read(r"Select (-?\d+)"), agent.read(r"^(-?\d+)$")
    agent.do(*arrows(agent.one(hint="slider"), int(wanted) - int(now)), submit(agent))


@task
def use_spinner(agent):
    distance = int(*agent.read(r"Select (-?\d+)")) - int(agent.one("spinbutton").value)
    button = agent.one("button", hint="up" if distance > 0 else "down")
    agent.do(*[click(button)] * abs(distance), submit(agent))


@task
def drag_items(agent):
    name, where = agent.read(r"Drag (.*?) ((?:to the|up by|down by) .*)\.")
    items = agent.all(state="draggable")
    at = [one.name for one in items].index(name)
    word = where.removeprefix("to the ").split()[0]
    places = {"top": 0, "bottom": len(items) - 1, "up": at - 1, "down": at + 1}
    agent.do(step("drag", items[at], to=items[places[word] if word in places else int(word[0]) - 1].ref))


@task
def drag_box(agent):
    agent.do(step("drag", agent.one(name="s"), to=agent.one(name="L").ref), submit(agent))


@task
def click_link(agent):
    agent.do(click(agent.one("clickable", *agent.read(r'the link "(.*)"'))))


@task
def email_inbox(agent):
    sender, wish = agent.read(r"Find the email by (\S+) and (.*)\.")
    if icon := re.search(r"the (\w+) icon", wish):
        agent.do(click(next(one for one in agent.all(hint=icon[1]) if one.context.split()[0] == sender)))
        return
    agent.do(click(next(one for one in agent.all("clickable") if one.name.startswith(f"{sender} "))))
    if reply := re.search(r'the text "(.*)"', wish):
        agent.do(click(agent.one("clickable", context="Reply")))
        typing = fill(agent.one("textbox"), reply[1])
    else:
        agent.do(click(agent.one("clickable", context="Forward")))
        typing = fill(agent.one("textbox", hint="sender"), wish.rpartition(" to ")[2])
    agent.do(typing, click(agent.one(hint="send-")))


@task
def social_media(agent):
    user, action = agent.read(r'the user (\S+), click on the "(.*)" button')
    at = next(at for at, one in enumerate(agent.lines) if one.name.endswith(f" {user}"))
    icon = action.lower() if action in ("Reply", "Retweet", "Like") else "more"
    agent.do(click(next(one for one in agent.lines[at:] if one.hint == icon)))
    if icon == "more":
        agent.do(click(next(one for one in agent.lines if one.name in (action, f"{action} {user}"))))


@task
def read_table(agent):
    [key] = agent.read("the value of (.*) into")
    agent.do(fill(agent.one("textbox"), *agent.read(rf"^{key} \| (.*)")), submit(agent))


@task
def scroll_text(agent):
    area, answer = agent.all("textbox")
    text = area.value
    if text.endswith("…"):
        agent.look(ref=area.ref)
        text = agent.lines[-1].name
    agent.do(fill(answer, text.split()[-1].rstrip(".")), submit(agent))
