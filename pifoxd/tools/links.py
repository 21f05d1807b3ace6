"""The `links` group."""

from urllib.parse import urlsplit

import msgspec

from pifoxd.common.quote import address, quote
from pifoxd.snapshot.items import Item, outline
from pifoxd.tabs import observe
from pifoxd.tools.call import Call
from pifoxd.tools.listing import ListArgs, listing
from pifoxd.tools.registry import GROUPS, Reply, tool

GROUPS["links"] = "a page's links and images, with their addresses"

URL_CHARS = 2000


class Link(msgspec.Struct):
    text: str
    url: str


class Links(msgspec.Struct, rename="camel"):
    links: list[Link]
    total: int
    next_offset: int | None


class Drawn(msgspec.Struct):
    item: Item
    url: str
    width: int
    height: int


class Image(msgspec.Struct):
    ref: str
    alt: str
    url: str
    width: int
    height: int


class Images(msgspec.Struct, rename="camel"):
    images: list[Image]
    total: int
    next_offset: int | None


def _site(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}" if parts.netloc else url


def _short(url: str, site: str) -> str:
    """An address on the page's own site goes without the site, which the first line names."""
    own = url.startswith(f"{site}/") and not url.startswith(f"{site}//")
    return quote(url.removeprefix(site) if own else url, URL_CHARS)


@tool("camofox_links", "read", group="links")
async def links(call: Call, args: ListArgs) -> Reply[Links]:
    """List the links that a tab shows, in frames too, each once, with its text, ref and address."""
    seen, hide = await observe.observe(call.tab, await call.page(), lazy=False), call.hide
    outline(seen.items)  # which trims contexts as a snapshot does, so that both give the same refs
    site, refs = _site(seen.url), call.tab.view.refs
    rows = {}
    for item in seen.items:
        link = Link(hide(item.name), hide(item.url))
        if item.url and (link.text, link.url) not in rows:
            rows[link.text, link.url] = f"{quote(link.text)} [{refs.of(item)}] {_short(link.url, site)}", link
    shown = listing(f"Links on {address(site)}", rows.values(), args.query, args.offset)
    return Reply(shown.text, Links(*shown[1:]))


@tool("camofox_images", "read", group="links")
async def images(call: Call, args: ListArgs) -> Reply[Images]:
    """List the images that a tab shows outside frames, each once, with its alt text, ref, size and address. camofox_screenshot
    shows one by its ref, and web_fetch gets its file."""
    page, view, hide = await call.page(), call.tab.view, call.hide
    drawn, site = await page.script(list[Drawn], "images"), _site(page.activity.url)
    rows = {}
    for one in drawn:
        view.enter(one.item.doc)
        key = one.url if one.url.startswith("http") else one.item.id
        if key not in rows:
            image = Image(view.refs.of(one.item), hide(one.item.name), hide(one.url), one.width, one.height)
            rows[key] = (
                f"{quote(image.alt)} [{image.ref}] {one.width}x{one.height} {_short(image.url, site)}",
                image,
            )
    shown = listing(f"Images on {address(site)}", rows.values(), args.query, args.offset)
    return Reply(shown.text, Images(*shown[1:]))
