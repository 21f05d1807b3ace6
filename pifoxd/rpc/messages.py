"""JSON-RPC 2.0 messages. No I/O."""

from typing import Any, NamedTuple

import msgspec

from pifoxd.common import framing

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
NO_SUCH_METHOD = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
FAILED = -32000

MAX_MESSAGE = 32 << 20
MAX_DEPTH = 100
MAX_REQUESTS = 128

Id = str | int | float | None


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: object = None, request: Id = None) -> None:
        super().__init__(message)
        self.code, self.data, self.request = code, data, request

    def reply(self, request: Id) -> dict[str, Any]:
        error = {"code": self.code, "message": str(self)} | ({"data": self.data} if self.data else {})
        return {"jsonrpc": "2.0", "id": request, "error": error}


class Request(NamedTuple):
    method: str
    params: dict[str, Any] | list[Any]
    id: Id
    answered: bool  # false for a notification


def too_many(what: str) -> RpcError:
    return RpcError(FAILED, f"Too many {what}.", {"code": "limit"})


def parse(line: bytes | None) -> tuple[list[Request | RpcError], bool]:
    """A line's requests, each perhaps invalid, and whether they came as a batch. None is a line too long."""
    too_deep = f"The message is nested over {MAX_DEPTH} deep."
    if line is None:
        return [RpcError(INVALID_REQUEST, f"The message is over {MAX_MESSAGE >> 20} MB.")], False
    try:
        message = framing.decode(line, object)
    except RecursionError:
        return [RpcError(INVALID_REQUEST, too_deep)], False
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        return [RpcError(PARSE_ERROR, f"Parse error: {error}")], False
    if line.count(b"[") + line.count(b"{") > MAX_DEPTH and _deeper_than(message, MAX_DEPTH):
        return [RpcError(INVALID_REQUEST, too_deep, request=_id_of(message))], False
    if not isinstance(message, list):
        return [_request(message)], False
    if not message:
        return [RpcError(INVALID_REQUEST, "The batch is empty.")], False
    if len(message) > MAX_REQUESTS:
        return [too_many(f"requests in a batch: at most {MAX_REQUESTS}")], False
    return [_request(one) for one in message], True


def _id_of(message: object) -> Id:
    found = message.get("id") if isinstance(message, dict) else None
    return found if isinstance(found, str | int | float) and not isinstance(found, bool) else None


def _request(message: object) -> Request | RpcError:
    request = _id_of(message)
    if not isinstance(message, dict):
        problem = "A request must be an object."
    elif message.get("jsonrpc") != "2.0":
        problem = '`jsonrpc` must be "2.0".'
    elif not isinstance(message.get("method"), str):
        problem = "`method` must be a string."
    elif request is None and message.get("id") is not None:
        problem = "`id` must be a string or a number."
    elif not isinstance(message.get("params", {}), dict | list):
        problem = "`params` must be an object or an array."
    else:
        return Request(message["method"], message.get("params", {}), request, "id" in message)
    return RpcError(INVALID_REQUEST, problem, request=request)


def _deeper_than(value: object, depth: int) -> bool:
    level = [value]
    for _ in range(depth + 1):
        holders = [
            one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list)
        ]
        if not holders:
            return False
        level = [part for one in holders for part in one]
    return True
