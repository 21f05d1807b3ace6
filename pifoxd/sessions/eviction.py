"""Which pages to close when the browser holds too many, or too much memory."""

import math

from pifoxd.tabs.tab import Tab

MAX_PAGES = 256


def least_missed(tabs: list[Tab], used: int, budget: int) -> list[Tab]:
    """Of the tabs that have a page, those whose pages should close. `used` and `budget` are bytes."""
    share_over = 1 - budget / max(used, 1)
    count = max(math.ceil(len(tabs) * share_over), len(tabs) - MAX_PAGES)
    if count <= 0:
        return []
    *older, _in_use = sorted(tabs, key=lambda tab: tab.used)
    idle = [tab for tab in older if not tab.lock.locked()]
    # Unsent input goes last: only in a round that finds nothing else.
    return ([tab for tab in idle if not tab.edited] or idle)[:count]
