"""Works an application as an agent would: by ref alone, and from what its results have shown."""

import re

from tests.apps.applications import PASSWORD, USER
from tests.rig import Tab


class Agent:
    def __init__(self, client):
        self._client = client
        self.results = []

    def visit(self, url):
        """Opens an address, and signs in if that is asked for."""
        self._tab = Tab(self._client, url)
        self.results.append(self._tab.text)
        self._lines = self._tab.text.split("\n")
        if "password" in self.last:
            self.do(
                ("type", 'textbox "Username', USER),
                ("type", 'textbox "Password', PASSWORD),
                ("press", None, "Enter"),
            )

    @property
    def last(self):
        return self.results[-1]

    def call(self, tool, **arguments):
        text = self._tab.call(tool, **arguments).text
        self.results.append(text)
        is_new_page = re.search(r"^<page>\n[a-z\"]", text, re.MULTILINE) and tool not in ("snapshot", "read")
        self._lines = text.split("\n") + ([] if is_new_page else self._lines)
        for gone in re.findall(r"\(was (e\d+)\)", text):
            self._lines = [line for line in self._lines if f"[{gone}]" not in line]
        return text

    def ref(self, words):
        """The ref on the newest line that has these words. If there is none, it may search the page once."""
        for _ in range(2):
            for line in self._lines:
                if (
                    words in line
                    and re.match(r"[+~ ]*[a-z]", line)
                    and (found := re.search(r"\[(e\d+)\]", line))
                ):
                    return found[1]
            if _ == 0:
                self.call("snapshot", screenshot=False, query=re.sub(r'^\w+ "|"', "", words))
        raise AssertionError(f"no ref for {words!r} in:\n" + "\n".join(self.results[-3:]))

    def do(self, *steps):
        """Each step is an action, then the words of its element or None, then its text or its arguments."""
        return self.call("act", steps=[self._step(*step) for step in steps])

    def click(self, words):
        return self.do(("click", words))

    def press(self, key):
        return self.do(("press", None, key))

    def _step(self, action, words=None, more=None):
        step = {"action": action, **({"ref": self.ref(words)} if words else {})}
        return step | (more if isinstance(more, dict) else {} if more is None else {"text": more})
