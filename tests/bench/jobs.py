"""PiFox against agent-browser on the jobs of tests/apps/test_jobs.py, which also judges them.

`python -m tests.bench.jobs [--rounds N] [--show] [job words]`

Each attempt gets a new browser that is already running, so it starts signed out and with an empty cache.
"""

import argparse
import inspect
import sys
import tempfile
import time
import traceback
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from statistics import median_low

from tests.apps import test_jobs
from tests.apps.agent import Agent
from tests.apps.applications import CodeServer, Gitea, Jupyter, Wagtail
from tests.bench import jobs_peer
from tests.bench.contenders import PEERS, AgentBrowser, npm_install, until_quiet
from tests.rig import Home, table

APPLICATIONS = {"gitea": Gitea, "wagtail": Wagtail, "jupyter": Jupyter, "code_server": CodeServer}
JOBS = {name.removeprefix("test_"): job for name, job in vars(test_jobs).items() if name.startswith("test_")}
FIGURES = "calls", "bytes", "ms"


class Attempt:
    def __init__(self):
        self.done, self.results, self.ms = False, [], 0

    @property
    def figures(self):
        return len(self.results), sum(len(text.encode()) for text in self.results), self.ms

    def metered(self, call):
        def run(*args, **options):
            start = time.perf_counter()
            try:
                result = call(*args, **options)
            except Exception as error:
                result = getattr(error, "output", str(error))
                raise
            finally:
                self.ms += (time.perf_counter() - start) * 1000
                self.results.append(getattr(result, "text", result))
            return result

        return run


@contextmanager
def pifox(_, attempt, folder):
    def work(url, way, **_):
        agent.visit(url)
        return way(agent)

    with Home(keep_alive=1) as home:
        client = home.client(cwd=folder)
        client.call("camofox_create_tab", url="about:blank")
        client.call = attempt.metered(client.call)
        agent = Agent(client)
        yield work


@contextmanager
def agent_browser(job, attempt, _):
    def work(url, _, **task):
        return getattr(jobs_peer, job)(jobs_peer.Peer(attempt.metered(browser.batch)), url, **task)

    with AgentBrowser() as browser:
        browser.batch(["open", "about:blank"])
        yield work


CONTENDERS = {"PiFox": pifox, "agent-browser": agent_browser}


def try_job(job, contender, application):
    attempt = Attempt()
    with tempfile.TemporaryDirectory() as folder, CONTENDERS[contender](job, attempt, folder) as work:
        own = {"work": work, "tmp_path": Path(folder)}
        arguments = [own.get(name) or application(name) for name in inspect.signature(JOBS[job]).parameters]
        until_quiet()
        try:
            JOBS[job](*arguments)
            attempt.done = True
        except Exception as error:
            line = traceback.extract_tb(error.__traceback__)[1].line
            print(f"{contender} failed {job} at `{line}`: {error!r:.300}", file=sys.stderr)
    return attempt


def medians(attempts):
    """Over the attempts that did the job, if any did."""
    counted = [one for one in attempts if one.done] or attempts
    return [median_low(column) for column in zip(*(one.figures for one in counted), strict=True)]


def report(attempts):
    def done(tries):
        count = sum(one.done for one in tries)
        return {0: "no", len(tries): "yes"}.get(count, f"{count} of {len(tries)}")

    def cells(figures):
        return [f"{figure:,.0f}" for figure in figures]

    rows = [
        [job.replace("_", " "), *(cell for tries in row for cell in (done(tries), *cells(medians(tries))))]
        for job, row in attempts.items()
    ]
    table(["job", *(head for name in CONTENDERS for head in (f"{name}: done", *FIGURES))], rows)
    both = [row for row in attempts.values() if all(done(tries) != "no" for tries in row)]
    if both:
        ours, theirs = (
            [sum(column) for column in zip(*map(medians, side), strict=True)]
            for side in zip(*both, strict=True)
        )
        ratios = [f"{our / their:.2f}" for our, their in zip(ours, theirs, strict=True)]
        rows = [
            ["PiFox", *cells(ours)],
            ["agent-browser", *cells(theirs)],
            ["PiFox / agent-browser", *ratios],
        ]
        table([f"the {len(both)} jobs that both did", *FIGURES], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print every result")
    parser.add_argument("words", nargs="*", help="only the jobs with one of these in their name")
    options = parser.parse_args()
    jobs = [job for job in JOBS if any(word in job for word in options.words or [""])]
    if not jobs:
        parser.error(f"the jobs are {', '.join(JOBS)}")
    npm_install(Path(__file__).with_name("peers"), PEERS)
    attempts = {job: {contender: [] for contender in CONTENDERS} for job in jobs}
    with ExitStack() as stack:

        @cache
        def application(name):
            started = stack.enter_context(closing(APPLICATIONS[name]()))
            started.start()
            return started

        for number, job in enumerate(jobs):
            for turn in range(options.rounds):
                for contender in sorted(CONTENDERS, reverse=(number + turn) % 2):
                    attempts[job][contender].append(attempt := try_job(job, contender, application))
                    if options.show:
                        print(f"# {job}: {contender}", *attempt.results, sep="\n\n", flush=True)
    report({job: list(row.values()) for job, row in attempts.items()})


if __name__ == "__main__":
    main()
