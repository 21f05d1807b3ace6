"""What every provider is given."""

import re
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Literal

from pifoxd.browser.interface import Page
from pifoxd.common.config import Settings
from pifoxd.common.http import Failure
from pifoxd.common.openai_access import Borrow
from pifoxd.fetch.jobs import Hit
from pifoxd.fetch.pool import Pool

Recency = Literal["day", "week", "month", "year"]
Pages = AsyncGenerator[list[Hit]]


@dataclass
class Search:
    query: str
    count: int
    page: int
    recency: Recency | None
    settings: Settings
    pool: Pool
    browser: Callable[[], Awaitable[object]]
    scratch: Callable[[], AbstractAsyncContextManager[Page]]
    borrow_openai: Borrow
    notes: list[str] = field(default_factory=list)


def without_bangs(query: str, bang: str = r"[!\\]\S*|\S+!") -> str:
    """Quotes the words with which an engine would send the query on to another site."""
    return " ".join(f'"{word}"' if re.fullmatch(bang, word) else word for word in query.split())


def unrecognised(what: str = "page") -> Failure:
    return Failure(f"sent a {what} that PiFox does not recognise; its format may have changed.")


def check(status: int) -> None:
    if status == 429:
        raise Failure("is limiting the rate of searches (HTTP 429); wait before the next one.")
    if status >= 500:
        raise Failure(f"is having an outage (HTTP {status}); try again later.")
    if status >= 300:
        raise Failure(f"refused the search (HTTP {status}).")
