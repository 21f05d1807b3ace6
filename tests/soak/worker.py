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
    client = None

    def call(tool, token="", **arguments):
        nonlocal client
        began, data, code = time.monotonic(), {}, "ok"
        try:
            client = client or Client(who)
            result = client.call(tool, **arguments)
            text, data = result.text, result.data
        except PifoxError as error:
            text, code = error.text, error.code
        record = {"who": who, "tool": tool, "token": token, "code": code, "text": text}
        print(json.dumps(record | {"began": began, "ended": time.monotonic()}), file=log, flush=True)
        return data

    # After a kill, it finds its tab again. From then on that id has to work, whatever happens.
    url, tab = f"{desk}?who={who}", None
    while not tab and not ending.wait(0.2):
        if tabs := call("camofox_list_tabs"):
            tab = (tabs["tabs"][0] if tabs["tabs"] else call("camofox_create_tab", url=url)).get("tabId")
    at_desk = False
    for number in count():
        if ending.wait(chance.uniform(0, 2)):
            return
        token = f"{who}-{seed}-{number}"
        task = chance.choice(["post", "fetch", "fetch", "script", "login", "look", "read", "fetch page"])
        if not at_desk:
            at_desk = bool(call("camofox_navigate", tabId=tab, url=url))
        elif task in ("post", "fetch"):
            steps = [
                {"action": "type", "selector": "#token", "text": token},
                {"action": "click", "selector": f"#{task}"},
            ]
            call("camofox_act", token, tabId=tab, steps=steps)
            if task == "post":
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
