"""Which pages to close when the browser holds too many, or too much memory."""

import math

from pifoxd.tabs.tab import Tab

MAX_PAGES = 256
GREEDY_BYTES = 300 << 20


def is_greedy(largest: int, used: int, budget: int) -> bool:
    """Whether the largest page is why the budget is passed. All are bytes."""
    return used > budget and largest > max(GREEDY_BYTES, budget // 4)


def least_missed(tabs: list[Tab], used: int, budget: int) -> list[Tab]:
    """Of the tabs that have a page, those whose pages should close. Never one that would lose anything."""
    share_over = 1 - budget / max(used, 1)
    count = max(math.ceil(len(tabs) * share_over), len(tabs) - MAX_PAGES)
    if count <= 0:
        return []
    *older, _in_use = sorted(tabs, key=lambda tab: tab.used)
    return [
        tab
        for tab in older
        if not (tab.lock.locked() or tab.handoff.is_held or tab.edited or tab.is_downloading)
    ][:count]
