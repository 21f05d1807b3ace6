"""Requests about the daemon itself. They join no session, and work across versions."""

import os

from pifoxctl import settings
from pifoxctl.connection import PATIENCE, Connection
from pifoxctl.errors import Disconnected, NotRunning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pifoxctl.connection import Json


def request(method: str) -> Json:
    connection = Connection(settings.socket_path(os.environ))
    try:
        answer: Json = connection.request(method, timeout=PATIENCE)
    finally:
        connection.close()
    return answer


def ask(method: str) -> Json | None:
    """The running daemon's answer, or None if there is none. Starts nothing."""
    try:
        return request(method)
    except NotRunning, Disconnected:
        return None
