"""A local HTML file is shown at a made-up address, at which there is nothing else. So its page gets no other file."""

import re
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit, urlunsplit

ORIGIN = "https://local-file.invalid"
_PATH = re.compile(r"(/(?!/)|\.\.?/|~/)|[^/:?#]*\.html?$|[^/:?#.]+/[^:?#]*\.html?$", re.IGNORECASE)


def named_by(url: str) -> tuple[str, str] | None:
    """The path, and the query and fragment, if this means a local file."""
    url = url.strip()
    if url.lower().startswith(("file:", f"{ORIGIN}/")):
        parts = urlsplit(url)
        if parts.scheme == "file" and parts.netloc not in ("", "localhost"):
            return None
        return unquote(parts.path), urlunsplit(("", "", "", parts.query, parts.fragment))
    return (url, "") if _PATH.match(url) and not url.startswith("localhost/") else None


def address(path: Path) -> str:
    return ORIGIN + quote(str(path), errors="surrogateescape")
