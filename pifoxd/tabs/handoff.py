"""Whether a person has a tab, or is asked to take it."""

from pifoxd.browser.activity import Mark
from pifoxd.common.changes import Changes
from pifoxd.common.errors import ToolError


class Handoff(Changes):
    def __init__(self) -> None:
        super().__init__()
        self.reason = ""  # while an agent waits for a person
        self.is_held = False
        self.since: Mark | None = None  # in the page that the person took
        self.returns = 0

    def require_free(self, tab_id: str) -> None:
        if self.is_held:
            message = f"A person has tab {tab_id} in the live view, so nothing was done; pifox_handoff waits for it."
            raise ToolError("locked", message)
