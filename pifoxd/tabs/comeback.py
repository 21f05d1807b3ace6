"""Where a tab reopens, and what it then has and lacks. Reopening repeats no form and no one-time link. No I/O."""

from urllib.parse import urlsplit

import msgspec

from pifoxd.browser.activity import Event
from pifoxd.common.hosts import endpoint
from pifoxd.common.quote import address
from pifoxd.policy import local_files, urls

MOST_FIELDS = 12
MOST_ORIGINS = 5
BLANK = "about:blank"


class SavedTab(msgspec.Struct, rename="camel"):
    tab_id: str
    url: str = BLANK  # the last address that is safe to ask for again
    posted: bool = False  # It has gone on from there to one that is not.
    first_ref: int = 1
    withheld: str = ""  # that address, if the agent could navigate to it
    unsent: tuple[str, ...] = ()  # the fields that hold input
    session_storage: tuple[tuple[str, str], ...] = ()  # by origin, the JSON of its items


class Comeback:
    def __init__(self, saved: SavedTab) -> None:
        self.saved = saved
        self._before = BLANK  # the last address on another host
        if urls.carries_token(saved.url):
            self._change(url=BLANK, posted=True, withheld=saved.url)

    def arrive(self, url: str, document: Event | None, *, has_password: bool) -> None:
        """`document` is the request that brought the page, which may since have changed its address."""
        is_posted = bool(document and document.method == "POST")
        is_form = bool(
            document
            and not document.followed
            and "?" in document.url.partition("#")[0]
            and urlsplit(document.url).path == urlsplit(url).path
        )
        if is_posted or has_password:
            self._change(posted=True, withheld="")
        elif is_form or urls.carries_token(url) or url.startswith(local_files.ORIGIN):
            self._change(posted=True, withheld=url)
        else:
            if endpoint(self.saved.url) != endpoint(url):
                self._before = self.saved.url
            self._change(url=url, posted=False, withheld="")

    def leave_forbidden(self, host: tuple[str, int] | None) -> None:
        """If the tab ended up on a forbidden host, it reopens where it was before."""
        if endpoint(self.saved.url) == host:
            self._change(url=self._before)
            self._before = BLANK

    def note_input(self, field: str) -> None:
        if field not in self.saved.unsent and len(self.saved.unsent) < MOST_FIELDS:
            self._change(unsent=(*self.saved.unsent, field))

    def forget_input(self) -> None:
        if self.saved.unsent:
            self._change(unsent=())

    def note_storage(self, origin: str, items: str) -> None:
        others = [one for one in self.saved.session_storage if one[0] != origin]
        own = [] if items == "[]" else [(origin, items)]
        self._change(session_storage=tuple(others + own)[-MOST_ORIGINS:])

    def _change(self, **fields: object) -> None:
        self.saved = msgspec.structs.replace(self.saved, **fields)


def signed_out(saved: SavedTab) -> SavedTab:
    return msgspec.structs.replace(saved, session_storage=())


def told(saved: SavedTab, why: str) -> str:
    """What an agent must know of a tab that has been reopened."""
    sentences = [f"Tab {saved.tab_id} was reopened, as {why}; its old refs are void."]
    if saved.unsent:
        more = " and perhaps more" if len(saved.unsent) == MOST_FIELDS else ""
        sentences.append(f"The input in {', '.join(saved.unsent)}{more} was lost; enter it again.")
    where = "it is blank" if saved.url == BLANK else "this is the page before"
    if saved.withheld.startswith(local_files.ORIGIN):
        sentences.append(
            f"It showed a local file; camofox_navigate to {address(saved.withheld)} opens that again."
        )
    elif saved.withheld:
        sentences.append(
            f"It showed {address(saved.withheld)}, which may send a form or work only once. That was not sent "
            f"again, so {where}; camofox_navigate goes there."
        )
    elif saved.posted:
        sentences.append(f"It showed the answer to a form, which was not sent again, so {where}.")
    return " ".join(sentences)
