"""The process that converts. It alone loads the parsers, so that the daemon stays small and free."""

import codecs
import gc
import sys
from pathlib import Path

import msgspec

from pifoxd.common import files
from pifoxd.common.errors import ToolError
from pifoxd.fetch import scrape
from pifoxd.fetch.jobs import Read, Reply, Scrape, Source
from pifoxd.markdown import html, mainpart, pdf, plain, views
from pifoxd.markdown.document import Document
from pifoxd.markdown.excerpt import Excerpt


def _load(source: Source) -> Document:
    if source.kind == "pdf":
        return pdf.read(source.path)
    text = source.content
    if source.path:
        try:
            charset = codecs.lookup(source.charset or "utf-8").name
            text = Path(source.path).read_bytes().decode(charset, "replace").removeprefix("\ufeff")
        except LookupError:
            raise ToolError("unsupported", f"The text's charset, {source.charset[:40]}, is unknown") from None
    if source.kind == "html":
        return html.read(text, source.url)
    return plain.read_text(text, markdown=source.kind == "markdown")


def _stored(path: str) -> Document:
    return msgspec.msgpack.decode(Path(path).read_bytes(), type=Document)


def _read(job: Read) -> Excerpt:
    document = _load(job.source) if job.source else _stored(job.store)
    excerpt = views.excerpt(document, job.view)
    excerpt.pictures = [pdf.picture(document.pdf, number) for number in excerpt.scans]
    if job.source and job.store and (excerpt.offset or excerpt.next_offset):
        files.write(Path(job.store), msgspec.msgpack.encode(document))
    return excerpt


def answer(line: bytes) -> Reply:
    try:
        job = msgspec.json.decode(line, type=Read | Scrape)
        result = _read(job) if isinstance(job, Read) else scrape.hits(job)
        return Reply(msgspec.Raw(msgspec.json.encode(result)))
    except ToolError as error:
        return Reply(error=(error.code, error.message))
    except OSError as error:
        return Reply(error=("storage", f"The page could not be stored or read back: {error}."))
    except Exception as error:
        return Reply(error=("internal", f"The conversion failed: {error!r:.200}."))


def main() -> None:
    mainpart.shipped()
    gc.freeze()
    for line in sys.stdin.buffer:
        sys.stdout.buffer.write(msgspec.json.encode(answer(line)) + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
