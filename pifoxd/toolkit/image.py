"""One request to OpenAI for an image. It is never repeated, as each one is paid for."""

import base64
import io
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from PIL import Image

from pifoxd.common import http
from pifoxd.common.errors import Code, ToolError
from pifoxd.common.openai_access import Access

MODEL = "gpt-image-2"
MOST_BYTES = 50 << 20  # of a picture that is sent
FORMATS = ("PNG", "JPEG", "WEBP")


class Picture(NamedTuple):
    data: bytes
    kind: str  # png, jpeg or webp
    width: int
    height: int


class _Made(msgspec.Struct):
    b64_json: bytes = b""


class _Error(msgspec.Struct):
    message: str = ""


class _Answer(msgspec.Struct):
    data: list[_Made] = []
    error: _Error | None = None


def reference(path: Path) -> dict[str, str]:
    if path.stat().st_size > MOST_BYTES:
        raise ToolError("limit", f"{path} is over {MOST_BYTES >> 20} MB, so nothing was sent.")
    if not (picture := _picture(path.read_bytes())):
        raise ToolError("invalid_arguments", f"{path} is no PNG, JPEG or WebP picture, so nothing was sent.")
    return {"image_url": f"data:image/{picture.kind};base64,{base64.b64encode(picture.data).decode()}"}


async def generate(access: Access, wishes: dict[str, Any]) -> Picture:
    route = "edits" if "images" in wishes else "generations"
    try:
        response, text = await http.request(
            "POST",
            f"{access.base}/images/{route}",
            2 * MOST_BYTES,
            json={"model": MODEL, **wishes},
            headers=access.headers,
        )
    except http.NoAnswer as error:
        raise ToolError(
            "outcome_unknown", f"OpenAI {error} It may have made and charged for the image."
        ) from None
    except http.Failure as error:
        raise ToolError("unavailable", f"OpenAI {error}") from None
    if response.status_code == 401:  # Its own message quotes part of the key.
        raise ToolError("unavailable", f"OpenAI {access.when_rejected}")
    try:
        answer = msgspec.json.decode(text, type=_Answer)
    except msgspec.DecodeError, RecursionError:
        answer = _Answer()
    if response.is_success and answer.data and (picture := _picture(answer.data[0].b64_json)):
        return picture
    why = f": {answer.error.message.replace(access.token, 'REDACTED')[:500]}" if answer.error else "."
    code: Code = "invalid_arguments" if response.status_code == 400 else "unavailable"
    raise ToolError(code, f"OpenAI gave no image (HTTP {response.status_code}), and was asked only once{why}")


def preview(picture: Picture, side: int = 1024) -> bytes:
    """A JPEG that any host takes. Blocking."""
    with Image.open(io.BytesIO(picture.data), formats=FORMATS) as image:
        small = image.convert("RGBA")
    small.thumbnail((side, side))
    flat, saved = Image.new("RGB", small.size, "white"), io.BytesIO()
    flat.paste(small, mask=small)
    flat.save(saved, "JPEG", quality=85)
    return saved.getvalue()


def _picture(data: bytes) -> Picture | None:
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            image.verify()
            return Picture(data, "jpeg" if image.format == "MPO" else str(image.format).lower(), *image.size)
    except OSError, SyntaxError, Image.DecompressionBombError:
        return None
