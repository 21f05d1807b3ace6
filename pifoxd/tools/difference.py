"""Where two pictures differ. No I/O."""

import io
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from PIL.Image import Image

NOISE = 8  # of 255, in one colour
LOSSY_NOISE = 48
CELL = 16  # Differences that are this near are one region.


class Difference(NamedTuple):
    pixels: int
    size: tuple[int, int]
    saved_size: tuple[int, int]
    regions: list[tuple[int, int, int, int]]  # x, y, width and height, the largest first
    picture: bytes


def between(saved: bytes, tiles: list[tuple[int, int, bytes]]) -> Difference:
    """`tiles` are the parts of the present picture, each with its corner."""
    from PIL import Image, ImageChops, ImageDraw

    before = Image.open(io.BytesIO(saved))
    parts = [(x, y, Image.open(io.BytesIO(data))) for x, y, data in tiles]
    size = max(x + one.width for x, _, one in parts), max(y + one.height for _, y, one in parts)
    both = max(size[0], before.width), max(size[1], before.height)
    old, new = Image.new("RGB", both, "magenta"), Image.new("RGB", both, "magenta")
    old.paste(before.convert("RGB"))
    for x, y, part in parts:
        new.paste(part.convert("RGB"), (x, y))
    red, green, blue = ImageChops.difference(old, new).split()
    noise = LOSSY_NOISE if before.format == "JPEG" else NOISE
    mask = ImageChops.lighter(ImageChops.lighter(red, green), blue).point(
        [0] * (noise + 1) + [255] * (255 - noise)
    )
    regions = _regions(mask)

    shown = Image.blend(new, Image.new("RGB", both, "white"), 0.6)
    shown.paste("red", mask=mask)
    for x, y, width, height in regions:
        ImageDraw.Draw(shown).rectangle((x - 3, y - 3, x + width + 2, y + height + 2), outline="red")
    shown.thumbnail((2000, 2000))
    shown.save(picture := io.BytesIO(), "PNG", compress_level=3)
    return Difference(mask.histogram()[255], size, before.size, regions, picture.getvalue())


def _regions(mask: Image) -> list[tuple[int, int, int, int]]:
    small = mask.convert("F").reduce(CELL).point(lambda value: value * CELL * CELL).convert("L")
    cells = {(at % small.width, at // small.width) for at, value in enumerate(small.tobytes()) if value}
    regions = []
    while cells:
        group = [cells.pop()]
        for x, y in group:
            near = {(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)} & cells
            cells -= near
            group += near
        xs, ys = zip(*group, strict=True)
        left, top = min(xs) * CELL, min(ys) * CELL
        if box := mask.crop((left, top, (max(xs) + 1) * CELL, (max(ys) + 1) * CELL)).getbbox():
            regions.append((left + box[0], top + box[1], box[2] - box[0], box[3] - box[1]))
    return sorted(regions, key=lambda region: (-region[2] * region[3], region))
