"""Fully expanded views of real pages, against Chromium's own accessibility tree and rendered text."""

import json
import re
import subprocess
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from urllib.parse import urldefrag

import pytest

from pifoxctl import ToolFailed
from tests.apps import test_more_widgets, test_widgets
from tests.apps.applications import PASSWORD, USER
from tests.apps.test_jobs import CODE, encoded
from tests.rig import OFFLINE_CHROMIUM, PYTHON_DOCS, Tab, free_port

pytestmark = pytest.mark.apps
QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
NOT_FOLLOWED = r"logout|/archive/|/raw/|\.(rss|atom|patch|diff|zip)|export=|/api/|lang=|swagger|/assets/"


def words(text):
    return re.findall(r"[^\W_]+", text.lower())


def texts_of(line):
    return [
        json.loads(quoted) for quoted in QUOTED.findall(re.sub(r' (hint|in) "(?:[^"\\]|\\.)*"', "", line))
    ]


@dataclass
class Score:
    pages: int = 0
    controls: int = 0
    words: int = 0
    shown: int = 0
    no_ref: Counter = field(default_factory=Counter)
    absent: Counter = field(default_factory=Counter)
    invisible: Counter = field(default_factory=Counter)

    def add(self, place, lines, truth):
        self.pages += 1
        self._add_controls(place, lines, truth["controls"])
        visible = words(truth["text"])
        # Lines may break or join where the rendered text does not, so a word counts as a run of letters.
        told = "".join(words(" ".join(text for line in lines for text in texts_of(line))))
        seen = "".join(visible + words(truth["drawn"]))
        shown = [word for line in lines if line.lstrip()[0] == '"' for word in words(json.loads(line))]
        self.words += len(visible)
        self.shown += len(shown)
        counts = {word: told.count(word) for word in set(visible)}
        for word, times in Counter(visible).items():
            self.absent[place, word] += max(times - counts[word], 0)
        counts = {word: seen.count(word) for word in set(shown)}
        for word, times in Counter(shown).items():
            self.invisible[place, word] += max(times - counts[word], 0)

    def _add_controls(self, place, lines, controls):
        """Each takes up one line that has a ref: one with its name, else one that has its name's start."""
        names = Counter(
            "".join(words(" ".join(texts_of(line)[:1]))) for line in lines if re.search(r"\[e\d+\]", line)
        )
        others = []
        controls = [
            (role, name) for role, name in controls if name.strip() not in ("¶", "#")
        ]  # a heading's own link
        for role, name in controls:
            if names[key := "".join(words(name))] > 0:
                names[key] -= 1
            else:
                others.append((role, name, key[:30]))
        for role, name, key in others:
            alike = [
                one for one, left in names.items() if left > 0 and (key in one or (one and one[:30] in key))
            ]
            if alike:
                names[alike[0]] -= 1
            else:
                self.no_ref[place, f"{role} {name[:50]}"] += 1
        self.controls += len(controls)


class Judge:
    def __init__(self, client, node, port):
        self.client, self.score = client, Score()
        self._command = [node, Path(__file__).with_name("oracle.mjs"), str(port)]

    def look_at(self, tab):
        lines, offset = [], 1
        while offset:
            result = tab.call("snapshot", screenshot=False, offset=offset)
            lines += result.text.partition("<page>\n")[2].partition("\n</page>")[0].split("\n")
            offset = result.data.get("nextOffset")
        url = result.data["url"]
        done = subprocess.run([*self._command, url], capture_output=True, text=True, check=True, timeout=120)
        self.score.add(
            url.split("/", 3)[3][:50],
            [line for line in lines if not line.startswith("part ")],
            json.loads(done.stdout),
        )
        tab.call("close_tab")

    def crawl(self, start, within, most):
        """Follows links, to one page of each shape of address."""
        waiting, shapes = [start], set()
        while waiting and most:
            url = waiting.pop(0)
            if (shape := re.sub(r"[0-9a-f]{40}|\d+|\?.*", "", url)) in shapes:
                continue
            shapes.add(shape)
            tab = Tab(self.client, url)
            links = [
                urldefrag(link)[0]
                for link in tab.js("[...document.links].map((link) => link.href).slice(0, 150)")
            ]
            waiting += [
                link for link in links if link.startswith(within) and not re.search(NOT_FOLLOWED, link)
            ]
            if "<page>" in tab.text:
                self.look_at(tab)
                most -= 1
            else:
                tab.call("close_tab")

    def sign_in(self, url):
        tab = Tab(self.client, url)
        tab.act(
            {"action": "type", "on": 'textbox "Username', "text": USER},
            {"action": "type", "on": 'textbox "Password', "text": PASSWORD},
            {"action": "press", "text": "Enter"},
        )
        tab.call("close_tab")

    def open_widget(self, url):
        """As it is once its first control has been clicked."""
        tab = Tab(self.client, url)
        with suppress(ToolFailed):
            tab.call("click", ref=re.search(r"\[(e\d+)\]", tab.text)[1])
        self.look_at(tab)


def test_views_agree_with_chromium(
    new_home,
    node,
    tmp_path,
    site,
    gallery,
    further_gallery,
    gitea,
    wagtail,
    jupyter,
    code_server,
    record_property,
):
    port, browser = free_port(), tmp_path / "chromium"
    browser.write_text(f'#!/bin/sh\nexec {OFFLINE_CHROMIUM} --remote-debugging-port={port} "$@"\n')
    browser.chmod(0o700)
    judge = Judge(new_home("chromium", browser=browser).client(), node, port)

    pages = sorted(path for path in PYTHON_DOCS.rglob("*.html") if path.stat().st_size < 80_000)
    for path in Random(0).sample(pages, 130):
        judge.look_at(Tab(judge.client, f"{site.url}/{path.relative_to(PYTHON_DOCS)}"))
    for pages_at, names in (gallery, test_widgets.MAIN), (further_gallery, test_more_widgets.CASES):
        for name in sorted({name.split()[0] for name in names}):
            judge.open_widget(pages_at(name))
    gitea.api("/user/repos", name="judged", auto_init=True, issue_labels="Default", license="MIT")
    repository = f"/repos/{USER}/judged"
    gitea.api(f"{repository}/issues", title="Slow", body="It is **slow**:\n\n- [ ] one\n- [x] two")
    gitea.api(f"{repository}/contents/total.py", content=encoded(CODE), new_branch="total")
    gitea.api(f"{repository}/pulls", head="total", base="main", title="Add a total")
    judge.sign_in(f"{gitea.url}/user/login")
    judge.crawl(f"{gitea.url}/{USER}/judged", gitea.url, 70)
    judge.sign_in(f"{wagtail.url}/admin/")
    judge.crawl(f"{wagtail.url}/admin/pages/3/", wagtail.url, 20)
    judge.crawl(f"{wagtail.url}/django-admin/", wagtail.url, 15)
    for url in f"{jupyter.url}/lab", f"{code_server.url}/?folder={code_server.files}/work":
        judge.look_at(Tab(judge.client, url))

    score = judge.score
    shares = {
        "controls without a ref": (score.no_ref, score.controls),
        "visible words that are absent": (score.absent, score.words),
        "words of text that are invisible": (score.invisible, score.shown),
    }
    for name, (misses, total) in shares.items():
        record_property("figure", f"{score.pages} pages: {misses.total():,} of {total:,} {name}")
        print(name, *(+misses).most_common(), sep="\n")  # `-s` shows them
    assert score.pages >= 300
    assert all(misses.total() < total / 200 for misses, total in shares.values())
