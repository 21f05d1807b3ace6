"""The real pi, offline: a scripted model on loopback, and pi driven in its RPC mode."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CTL = [sys.executable, "-m", "pifoxctl"]
# Half an emoji, the line separators that some readers split on, and a whole emoji.
AWKWARD_JS = '"\\ud83d|" + "\\u2028\\u2029é😀".repeat(80000)'
AWKWARD = "\ufffd|" + "\u2028\u2029é😀" * 80000


def sessions(home, client):
    """The sessions that a kind of client has on a daemon."""
    return [session for session in home.status()["sessions"] if session["client"] == client]


class Model(ThreadingHTTPServer):
    """Answers each request with the next turn of `script`, a list of (tool, arguments), then "done"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Completions)
        self.script = []
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def offered(self):
        return {tool["function"]["name"] for tool in self.requests[-1].get("tools", [])}

    def saw(self):
        return json.dumps(self.requests[-1]["messages"], ensure_ascii=False)


class _Completions(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server
        model.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        calls = [
            {
                "index": index,
                "id": f"call_{len(model.requests)}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for index, (name, arguments) in enumerate(model.script.pop(0) if model.script else [])
        ]
        delta, reason = ({"tool_calls": calls}, "tool_calls") if calls else ({"content": "done"}, "stop")
        chunk = {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": reason}]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_):
        pass


class Pi:
    """A private pi home with its own model. `start` runs pi in it; `run` runs one pi command."""

    def __init__(self, command, folder, env):
        self.command = command
        self.folder = folder
        self.model = Model()
        self.process = None
        self.events = []
        self.agent = folder / "agent"
        self.agent.mkdir(parents=True)
        self.env = {**env, "HOME": str(folder), "PI_CODING_AGENT_DIR": str(self.agent)}
        self.env.update(PI_OFFLINE="1", PI_TELEMETRY="0", NO_PROXY="127.0.0.1")
        provider = {
            "baseUrl": f"http://127.0.0.1:{self.model.server_port}/v1",
            "api": "openai-completions",
            "apiKey": "none",
            "models": [{"id": "vision", "input": ["text", "image"]}, {"id": "text", "input": ["text"]}],
        }
        (self.agent / "models.json").write_text(json.dumps({"providers": {"mock": provider}}))

    def run(self, *args):
        options = {"env": self.env, "cwd": self.folder, "stdin": subprocess.DEVNULL, "timeout": 60}
        return subprocess.run([*self.command, *args], capture_output=True, text=True, check=True, **options)

    def start(self, *args, model="vision"):
        command = [
            *self.command,
            "--mode",
            "rpc",
            "--model",
            model if "/" in model else f"mock/{model}",
            *args,
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, env=self.env, cwd=self.folder, **pipes)
        return self

    def send(self, kind, **fields):
        self.process.stdin.write(json.dumps({"type": kind, **fields}).encode() + b"\n")
        self.process.stdin.flush()

    def until(self, **wanted):
        for line in self.process.stdout:
            self.events.append(event := json.loads(line))
            assert event["type"] != "extension_error", event
            if wanted.items() <= event.items():
                return event
        raise AssertionError(f"pi ended before {wanted}: {self.events[-3:]}")

    def ask(self, kind, **fields):
        self.send(kind, **fields)
        response = self.until(type="response", command=kind)
        assert response["success"], response
        return response.get("data")

    def begin(self, *calls):
        """Have the model make these calls side by side."""
        self.model.script = [calls]
        self.events.clear()
        self.send("prompt", message="go")

    def finish(self):
        """The tool results as pi records them, with `text` added."""
        self.until(type="agent_settled")
        messages = [event["message"] for event in self.events if event["type"] == "message_end"]
        results = [message for message in messages if message["role"] == "toolResult"]
        return [{**r, "text": "\n".join(block.get("text", "") for block in r["content"])} for r in results]

    def call(self, tool, /, **arguments):
        self.begin((tool, arguments))
        return self.finish()[0]

    def slash(self, text):
        """What a command tells the user: (level, message)."""
        self.events.clear()
        self.ask("prompt", message=text)
        notes = [(e["notifyType"], e["message"]) for e in self.events if e.get("method") == "notify"]
        return notes[-1] if notes else None

    def quit(self):
        self.process.communicate(timeout=20)
        assert self.process.returncode == 0

    def close(self):
        if self.process and self.process.poll() is None:
            try:
                self.quit()
            finally:
                self.process.kill()
        self.model.shutdown()
        self.model.server_close()
