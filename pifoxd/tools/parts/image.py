"""The `image` part."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import trio
from msgspec import Meta

from pifoxd.common import files, openai_access
from pifoxd.common.errors import ToolError
from pifoxd.toolkit import image
from pifoxd.tools.call import Call
from pifoxd.tools.registry import Reply, ToolkitArgs, tool


class Wish(ToolkitArgs):
    prompt: Annotated[str, Meta(min_length=1, max_length=32_000)]
    referenced_image_paths: Annotated[
        list[str], Meta(max_length=16, description="Pictures to edit or follow")
    ] = []  # noqa: RUF012
    transparent_background: bool = False
    size: Annotated[str, Meta(pattern=r"^(auto|\d+x\d+)$", description="Such as 1536x1024")] = "auto"
    quality: Literal["auto", "low", "medium", "high"] = "auto"


class Generated(msgspec.Struct):
    path: str
    width: int
    height: int


@tool("openai_generate_image", "act", deadline=300, page_text="none")
async def generate_image(call: Call, args: Wish) -> Reply[Generated]:
    """Have OpenAI make or edit a picture, and save it. Each call is paid for, and may take minutes."""
    wishes: dict[str, Any] = {"prompt": args.prompt, "size": args.size, "quality": args.quality}
    wishes["background"] = "transparent" if args.transparent_background else "auto"
    if paths := [_reference(call, text) for text in args.referenced_image_paths]:
        wishes["images"] = await trio.to_thread.run_sync(lambda: list(map(image.reference, paths)))
    try:
        access = await openai_access.find(call.settings, call.caller.borrow_openai)
    except openai_access.NoAccess as error:
        raise ToolError("unavailable", f"OpenAI {error}") from None
    call.delivery.sent = True
    picture = await image.generate(access, wishes)
    path = files.save(call.settings.home, f"image.{picture.kind}", picture.data)
    call.session.screenshots.add(path)
    text = f"Saved {path} ({picture.width}x{picture.height}). Copy it to keep it, as saved results are deleted in time."
    preview = await trio.to_thread.run_sync(image.preview, picture)
    return Reply(text, Generated(str(path), picture.width, picture.height), [("image/jpeg", preview)])


def _reference(call: Call, text: str) -> Path:
    """One of the session's own results, or a file that it could upload."""
    return (
        Path(text)
        if Path(text) in call.session.screenshots
        else call.own_file(text, "referenced_image_paths")
    )
