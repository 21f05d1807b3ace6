"""One session at its desk: `python -m tests.soak.worker NAME URL SEED LOG`. It logs each call, and ends on SIGTERM."""

import json
import random
import signal
import sys
import threading
import time
from itertools import count

from pifoxctl import Client, PifoxError


def work(who, desk, seed, log):
    chance, ending = random.Random(seed), threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: ending.set())
    client, tab, at_desk = None, None, False

    def call(tool, token="", **arguments):
        nonlocal client, tab, at_desk
        began, data, code = time.monotonic(), {}, "ok"
        try:
            client = client or Client(who)
            result = client.call(tool, **arguments)
            text, data = result.text, result.data
        except PifoxError as error:
            text, code = error.text, error.code
        record = {"who": who, "tool": tool, "token": token, "code": code, "text": text}
        print(json.dumps(record | {"began": began, "ended": time.monotonic()}), file=log, flush=True)
        at_desk = at_desk and "is busy" not in text  # It gives up on a page that is frozen.
        tab = None if code == "no_such_tab" else tab
        return data

    # After a kill, it finds its tab again. From then on that id has to work, whatever happens.
    url = f"{desk}?who={who}"
    for number in count():
        if ending.wait(chance.uniform(0, 1)):
            return
        token = f"{who}-{seed}-{number}"
        task = chance.choice(
            ["post", "get", "fetch", "script", "login", "login", "look", "read", "fetch page"]
        )
        if not tab:
            if tabs := call("camofox_list_tabs"):
                tab = (tabs["tabs"][0] if tabs["tabs"] else call("camofox_create_tab", url=url)).get("tabId")
        elif not at_desk:
            at_desk = bool(call("camofox_navigate", tabId=tab, url=url))
        elif task in ("post", "get", "fetch"):
            # A pause in mid-form, after which the button is named in a way that any page of the desk would take.
            if call("camofox_type", tabId=tab, selector="#token", text=token):
                ending.wait(chance.uniform(0, 1))
                call("camofox_click", token, tabId=tab, selector=f"#{task}")
            if task != "fetch":
                ending.wait(chance.uniform(0, 1))
                call("camofox_snapshot", tabId=tab, screenshot=False)  # which must not send the form again
                at_desk = False
        elif task == "script":
            call("camofox_evaluate", token, tabId=tab, expression=f"pay({token!r})")
        elif task == "login":
            call("camofox_click", tabId=tab, selector="#login")
        elif task == "fetch page":
            call("web_fetch", url=url)
        else:
            call("camofox_read" if task == "read" else "camofox_snapshot", tabId=tab)


if __name__ == "__main__":
    with open(sys.argv[4], "a") as file:
        work(*sys.argv[1:4], file)
