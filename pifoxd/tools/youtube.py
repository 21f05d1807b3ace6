"""The transcript of a YouTube video, read from its watch page with the session's logins."""

import re
from typing import Annotated
from urllib.parse import parse_qs, urlsplit
from weakref import WeakKeyDictionary

import msgspec
from msgspec import Meta

from pifoxd.browser import loading
from pifoxd.common import framing
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import address, quote
from pifoxd.policy import urls
from pifoxd.tabs.tabs import Tabs
from pifoxd.tools.call import Call
from pifoxd.tools.listing import Offset, Query, listing
from pifoxd.tools.registry import GROUPS, Args, Reply, tool

GROUPS["youtube"] = "the transcript of a video"

BYTES = 24_000
PASSAGE_MS = 30_000  # one time mark for this much speech
PLAYER_MS = 15_000
_ID = re.compile(r"[\w-]{11}", re.ASCII)
_HOST = re.compile(r"(.+\.)?(youtube\.com|youtube-nocookie\.com|youtu\.be)")


class Video(Args):
    url: Annotated[str, Meta(description="The video's address or id")]
    language: Annotated[
        str, Meta(max_length=20, description="Such as de; otherwise English, or what there is")
    ] = ""
    query: Query = ""
    offset: Offset = 0


class Captions(msgspec.Struct, rename="camel"):
    is_video: bool
    refusal: str
    title: str
    languages: list[str]
    language: str
    automatic: bool
    body: str


class Segment(msgspec.Struct):
    utf8: str = ""


class Cue(msgspec.Struct, rename="camel"):
    t_start_ms: int = 0
    segs: list[Segment] = []


class Track(msgspec.Struct):
    events: list[Cue] = []


class Passage(msgspec.Struct):
    seconds: int
    text: str


class Transcript(msgspec.Struct, rename="camel"):
    title: str
    language: str
    automatic: bool
    languages: list[str]
    passages: list[Passage]
    total: int
    next_offset: int | None


# Each session's last video, so that reading on does not load it again.
_last: WeakKeyDictionary[Tabs, tuple[tuple[str, str, str], Captions]] = WeakKeyDictionary()


def watch_page(text: str) -> str:
    """Any form of a YouTube address becomes the watch page. Another site's address stays as it is."""
    video = text.strip()
    if not _ID.fullmatch(video):
        url = urls.web_address(video)
        parts = urlsplit(url)
        if not _HOST.fullmatch(parts.hostname or ""):
            return url
        short = parts.hostname == "youtu.be" or re.match(r"/(embed|shorts|live|v)/", parts.path)
        video = (
            parts.path.rstrip("/").rpartition("/")[2] if short else parse_qs(parts.query).get("v", [""])[0]
        )
        if not _ID.fullmatch(video):
            raise ToolError("invalid_arguments", "`url` names no video; give one like https://youtu.be/ID.")
    return f"https://www.youtube.com/watch?v={video}"


def passages(body: str) -> list[Passage]:
    try:
        cues = framing.decode(body, Track).events
    except msgspec.MsgspecError:
        raise ToolError(
            "unavailable", "The captions came in an unknown format; read the page instead."
        ) from None
    found: list[Passage] = []
    for cue in cues:
        if not (text := " ".join("".join(part.utf8 for part in cue.segs).split())):
            continue
        if found and cue.t_start_ms - found[-1].seconds * 1000 < PASSAGE_MS:
            found[-1].text += f" {text}"
        else:
            found.append(Passage(cue.t_start_ms // 1000, text))
    return found


def _clock(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours}:{minutes:02}:{seconds % 60:02}" if hours else f"{minutes}:{seconds % 60:02}"


async def _captions(call: Call, url: str, language: str) -> Captions:
    async with call.scratch() as page:
        await loading.load(page, url)
        found = await page.task(Captions, "captions", language, PLAYER_MS, own_world=False)
        landed = address(page.activity.url)
    if found.body:
        return found
    if not found.is_video:
        raise ToolError(
            "not_found", f"{landed} has no video player; open it in a tab, as it may ask for consent."
        )
    if found.refusal:
        raise ToolError("unavailable", f"The video does not play: {quote(found.refusal, 200)}")
    if not found.languages:
        raise ToolError("not_found", "The video has no captions.")
    if not found.language:
        raise ToolError(
            "not_found", f"The video has captions only in {_codes(found)}; set `language` to one."
        )
    raise ToolError(
        "unavailable", "The site withheld the captions; try later, or sign in with `pifoxctl login`."
    )


def _codes(found: Captions) -> str:
    return quote(", ".join(found.languages), 300)


@tool("camofox_youtube_transcript", "read", group="youtube", deadline=60, page_text="none")
async def transcript(call: Call, args: Video) -> Reply[Transcript]:
    """Give the transcript of a YouTube video, in passages with their times. Captions that people wrote come
    before automatic ones."""
    url = watch_page(args.url)
    key, found = _last.get(call.tabs, (None, None))
    if not found or not (args.offset or args.query) or key != (url, args.language, call.session.profile):
        found = await _captions(call, url, args.language)
        _last[call.tabs] = (url, args.language, call.session.profile), found
    rows = [(f"{_clock(one.seconds)} {quote(one.text)}", one) for one in passages(found.body)]
    text, shown, total, next_offset = listing(
        "Passages", rows, args.query, args.offset, min(BYTES, call.client.room - 2000)
    )
    head = f"{quote(found.title, 200)} in {quote(found.language, 20)}"
    if found.automatic:
        head += " (automatic)"
    if len(found.languages) > 1:
        head += f", of {_codes(found)}"
    data = Transcript(
        found.title, found.language, found.automatic, found.languages, shown, total, next_offset
    )
    return Reply(f"{head}. {text}", data)
