"""A bare MCP client, which adds next to nothing to what is timed."""

import json
import subprocess
from contextlib import suppress
from itertools import count

import psutil


class Stdio:
    """An MCP server on pipes."""

    def __init__(self, command, env, cwd=None):
        self.process = psutil.Popen(
            command,
            env=env,
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._ids = count()
        client = {"name": "bench", "version": "1"}
        self.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self._write({"method": "notifications/initialized"})

    def _write(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method, **params):
        self._write({"id": (number := next(self._ids)), "method": method, "params": params})
        while (reply := json.loads(self.process.stdout.readline())).get("id") != number or "method" in reply:
            pass
        return reply["result"]

    def call(self, tool, arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)
        text = "\n".join(part.get("text", "") for part in result["content"])
        assert not result.get("isError"), text
        return text

    def close(self):
        tree = self.process.children(recursive=True)
        self.process.stdin.close()
        with suppress(psutil.TimeoutExpired):
            self.process.wait(5)
        return tree
