"""The two logs. Both are rotated, and neither gets a URL's query string or password."""

import logging
import os
import re
import sys
from logging.handlers import RotatingFileHandler
from pathlib import Path

import structlog

_LOGIN = re.compile(r'(?<=://)[^\s/"]*@')
# The rest of a URL or a path, up to a space or the end of a quoted string.
_QUERY = re.compile(r'(/[^\s/?#"]*)[?#](?:\\.|[^\s"])*')


def redact(text: str) -> str:
    return _QUERY.sub(r"\1", _LOGIN.sub("", text))


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


class _Rotating(RotatingFileHandler):
    def shouldRollover(self, record: logging.LogRecord) -> bool:
        # The library's own would format each record a second time, and look the file up twice.
        return self.stream is not None and self.stream.tell() >= self.maxBytes


def to_file(path: Path) -> logging.Logger:
    """A logger that keeps at most 15 MB: the file and two older ones."""
    logger = logging.getLogger(str(path))
    if not logger.handlers:
        logger.propagate = False
        logger.setLevel(logging.DEBUG)
        _attach(logger, _Rotating(path, maxBytes=5 << 20, backupCount=2, encoding="utf-8", delay=True))
    return logger


def start(home: Path, level: str, *, echo: bool) -> None:
    logging.raiseExceptions = False  # A full disk must not fail a call.
    logger = to_file(home / "pifoxd.log")
    if echo:
        # The journal stamps its own time, which is the first field.
        journal = "JOURNAL_STREAM" in os.environ
        _attach(logger, _Untimed(sys.stderr) if journal else logging.StreamHandler(sys.stderr))
    structlog.configure(
        processors=[
            structlog.stdlib.filter_by_level,
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", key="time"),
            structlog.processors.format_exc_info,
            structlog.processors.LogfmtRenderer(key_order=["time", "level", "event"], bool_as_flag=False),
        ],
        logger_factory=lambda *_: logger,
        cache_logger_on_first_use=True,
    )
    set_level(home, level)


def set_level(home: Path, level: str) -> None:
    to_file(home / "pifoxd.log").setLevel(level.upper())


class _Untimed(logging.StreamHandler):  # type: ignore[type-arg]
    def format(self, record: logging.LogRecord) -> str:
        priority = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4}.get(record.levelno, 3)
        return f"<{priority}>{super().format(record).partition(' ')[2]}"


def _attach(logger: logging.Logger, handler: logging.Handler) -> None:
    handler.setFormatter(_Redacting())
    logger.addHandler(handler)
