"""Sessions at work while their page, browser, server, daemon and own process are killed and frozen."""

import json
import random
import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import count, cycle, islice, product

import psutil

from pifoxctl import PifoxError
from pifoxd.sessions.housekeeping import TRIM_SECONDS
from pifoxd.tools import TOOLS
from tests.rig import ENGINE, PAGE_PROCESS, ROOT, Home, Site, alive, wait_for
from tests.soak import promises
from tests.soak.desk import Desk

KINDS = [*product(("kill", "freeze"), ("page", "browser", "server", "daemon", "client")), ("stop", "server")]
SLACK = 3  # seconds past a deadline, for starting a daemon and for a turn on a busy machine
GROWTH_MB = 2


def plan(chance, faults, legs):
    """The faults of each leg. The daemon is killed only in the first, so that the rest can show its growth."""
    kinds = list(islice(cycle(KINDS), faults))
    chance.shuffle(kinds)
    first = [kind for kind in kinds if kind == ("kill", "daemon")]
    rest = [kind for kind in kinds if kind not in first]
    first, rest = first + rest[: 2 * len(first)], rest[2 * len(first) :]
    chance.shuffle(first)
    return [first, *(rest[leg :: legs - 1] for leg in range(legs - 1))]


class Soak:
    """`lasting` is the share of freezes of a page, browser or server that are never thawed."""

    def __init__(self, home, site, seed, sessions, lasting):
        self.home, self.chance, self.lasting = home, random.Random(seed), lasting
        self.temp = home.path / "tmp"
        self.temp.mkdir()
        home.env["TMPDIR"] = str(self.temp)
        self.desk = Desk(site)
        self.workers = dict.fromkeys(f"w{number:02}" for number in range(sessions))
        self.faults = []  # (kind, began, ended)
        self.pauses = []  # (who, or None for all, began, ended): time that a call cannot be blamed for
        self.replaced = []  # seconds until a frozen browser or server was gone
        self.idle = []  # (pid, MB, descriptors) after each leg
        self.calls = []
        self._seeds = count(seed * 100_000)
        self._log = home.path / "calls.jsonl"
        self._log.touch()
        self._read = 0
        self._client = home.client()  # which also keeps the daemon between legs

    def run(self, faults, legs, say):
        try:
            for number, leg in enumerate(plan(self.chance, faults, legs), 1):
                for who in self.workers:
                    self._hire(who)
                self._until_all_work()
                for kind in leg:
                    self._strike(*kind)
                self._until_all_work()
                self._rest()
                say(f"Leg {number} of {legs}: {len(self.faults)} faults, {len(self.calls)} calls")
            daemon = self.home.daemon()
            self._client.request("pifox/exit")
            wait_for(lambda: not alive(daemon))
        finally:
            for worker in filter(None, self.workers.values()):
                with suppress(psutil.Error):
                    worker.kill()
                worker.wait()

    def _hire(self, who):
        command = [
            sys.executable,
            "-m",
            "tests.soak.worker",
            who,
            self.desk.url,
            str(next(self._seeds)),
            self._log,
        ]
        self.workers[who] = psutil.Popen(command, env=self.home.env, cwd=ROOT)

    def _working(self, since):
        """The sessions that have had a page answer them since then."""
        with self._log.open("rb") as log:
            log.seek(self._read)
            whole, _, _ = log.read().rpartition(b"\n")
        self._read += len(whole) + bool(whole)
        self.calls += map(json.loads, whole.splitlines())
        return {
            call["who"] for call in self.calls[-2000:] if call["began"] > since and "<page>" in call["text"]
        }

    def _until_all_work(self):
        now = time.monotonic()
        wait_for(lambda: time.sleep(0.2) or self._working(now) == set(self.workers), 240)

    def _rest(self):
        for worker in self.workers.values():
            worker.terminate()
        assert [worker.wait(150) for worker in self.workers.values()] == [0] * len(self.workers)
        self._working(0)
        self._client.request("pifox/stop")
        daemon = self.home.daemon()
        time.sleep(TRIM_SECONDS + 1.2)
        # A converter of HTML stays a while, and has two pipes and a pidfd.
        descriptors = daemon.num_fds() - 3 * len(daemon.children())
        self.idle.append((daemon.pid, daemon.memory_info().rss / 2**20, descriptors))

    def _victim(self, part, pick):
        with suppress(PifoxError, psutil.Error):
            status = self._client.status()
            if part == "daemon":
                return psutil.Process(status["daemon"]["pid"])
            if status["server"]["state"] == "running":
                server = psutil.Process(status["server"]["pid"])
                children = [one for one in server.children() if one.name() != "Xvfb"]
                pages = [
                    one
                    for one in server.children(recursive=True)
                    if any(word in " ".join(one.cmdline()) for word in PAGE_PROCESS)
                ]
                found = {"server": [server], "browser": children, "page": pages}[part]
                return found and found[int(pick * len(found))]
        return None

    def _strike(self, how, part):
        pick, pause, lasts, overlaps = (self.chance.random() for _ in range(4))
        who = list(self.workers)[int(pick * len(self.workers))]
        while True:
            victim = (
                self.workers[who] if part == "client" else wait_for(lambda: self._victim(part, pick), 120)
            )
            began = time.monotonic()
            if how == "stop":  # as the idle clock does, which never runs out while sessions work
                self._client.request("pifox/stop")
                break
            with suppress(psutil.NoSuchProcess):
                victim.kill() if how == "kill" else victim.suspend()
                break
        if how == "freeze" and (part in ("daemon", "client") or lasts >= self.lasting):
            time.sleep(0.5 + 2 * pause)
            with suppress(psutil.NoSuchProcess):
                victim.resume()
            if part in ("daemon", "client"):
                self.pauses.append((who if part == "client" else None, began, time.monotonic()))
        elif how == "freeze" and part != "page":
            wait_for(lambda: not alive(victim), 60)
            self.replaced.append(time.monotonic() - began)
        elif part == "client":
            victim.wait()
            self._hire(who)
        ended = time.monotonic()
        if overlaps < 0.25:
            time.sleep(pause)  # so that the next fault falls into the recovery from this one
        else:
            wait_for(lambda: time.sleep(0.2) or 2 * len(self._working(ended)) >= len(self.workers), 240)
        self.faults.append(((how, part), began, ended))

    def _overrun(self, call):
        excused = sum(
            max(0, min(ended, call["ended"]) - max(began, call["began"]))
            for who, began, ended in self.pauses
            if who in (None, call["who"])
        )
        return call["ended"] - call["began"] - excused - TOOLS[call["tool"]].deadline

    def _left_behind(self):
        """Found by their folder, and not by the daemon's own record of them."""
        for process in psutil.process_iter(["cwd", "cmdline"]):
            if alive(process) and str(self.temp) in f"{process.info['cwd']} {process.info['cmdline']}":
                yield f"process {process.pid}: {process.info['cmdline'][:2]}"
        yield from map(str, self.temp.glob("pifox-*"))

    def broken(self):
        """For each promise, what broke it."""
        calls = self.calls
        (pid, memory, descriptors), last = self.idle[-min(3, len(self.idle) - 1)], self.idle[-1]
        grew = last[0] != pid or last[1] > memory + GROWTH_MB or last[2] > descriptors
        return {
            **promises.of_calls(calls, self.desk),
            "No call outlived its deadline": [call for call in calls if self._overrun(call) > SLACK],
            "What froze was replaced within 15 s": [seconds for seconds in self.replaced if seconds > 15],
            "No process or temporary folder was left": list(self._left_behind()),
            "The daemon's memory and descriptors ended flat": self.idle if grew else [],
        }

    def figures(self):
        desk = self.desk
        codes = Counter(call["code"] for call in self.calls)
        return {
            "Engine": self.home.engine,
            "Faults": len(self.faults),
            "Calls": f"{len(self.calls)}: "
            + ", ".join(f"{number} {code}" for code, number in codes.most_common()),
            "Why `unavailable`": dict(
                Counter(call["text"][:50] for call in self.calls if call["code"] == "unavailable")
            ),
            "Payments": len(desk.payments),
            "Tabs reopened": sum("was reopened" in call["text"] for call in self.calls),
            "Successes checked, and those that told of doubt": f"{len(promises.successes(self.calls))}, "
            f"{sum(bool(call['token']) and call['code'] == 'ok' for call in self.calls) - len(promises.successes(self.calls))}",
            "Steps refused for lost input": sum(
                "was lost; enter" in call["text"] and call["code"] == "stale_ref" for call in self.calls
            ),
            "Logins checked": {
                kind: len([*promises.visits_after_results(self.calls, desk, kind)]) for kind in promises.SHOWN
            },
            "Frozen browser or server gone after, at most (s)": self.replaced and f"{max(self.replaced):.1f}",
            "Longest call (s)": f"{max(call['ended'] - call['began'] for call in self.calls):.1f}",
            "Daemon after each leg (MB, descriptors)": "; ".join(
                f"{mb:.1f}, {fds}" for _, mb, fds in self.idle
            ),
        }


def soak(seed, sessions, faults, legs, lasting, say=lambda line: None, engine=ENGINE, product=None):
    """Gives the figures, and what broke each promise. `product` is a folder with another `pifoxd`."""
    site = Site()
    try:
        with Home(engine) as home:
            if product:
                home.env["PYTHONPATH"] = str(product)
            run = Soak(home, site, seed, sessions, lasting)
            run.run(faults, legs, say)
            return run.figures(), run.broken()
    finally:
        site.close()
