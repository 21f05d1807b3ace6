"""The real Codex CLI, offline: its model is a script on loopback."""

import json
import subprocess

from tests.hosts.rig import CTL
from tests.rig import Site


class Codex:
    def __init__(self, command, folder, home, model="scripted"):
        self.requests = []
        self._command, self._folder, self._site, self._script = command, folder, Site(folder), []
        self._site.route(self._answer, "/v1/responses")
        settings = ", ".join(
            f"{name} = {json.dumps(value)}" for name, value in home.env.items() if "PIFOX_" in name
        )
        (folder / "config.toml").write_text(f"""
model = "{model}"
tool_output_token_limit = 10000  # as for the models that Codex knows
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
[model_providers.scripted]
name = "scripted"
base_url = "{self._site.url}/v1"
[mcp_servers.pifox]
command = {json.dumps(CTL[0])}
args = {json.dumps([*CTL[1:], "mcp"])}
env = {{ {settings} }}
required = true
startup_timeout_sec = 60
default_tools_approval_mode = "approve"
""")

    def run(self, *calls):
        """Has the model make these calls in turn. Gives what it was sent for each."""
        self._script = list(calls)
        # Whatever else it would ask of the network ends at our own server.
        env = {"HOME": str(self._folder), "CODEX_HOME": str(self._folder), "NO_PROXY": "127.0.0.1"}
        env |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), self._site.url)
        command = [*self._command, "exec", "--skip-git-repo-check", "go"]
        done = subprocess.run(
            command,
            env=env,
            cwd=self._folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert done.returncode == 0, done.stderr
        return [
            item["output"]
            for item in self.requests[-1]["input"]
            if item.get("type", "").endswith("call_output")
        ]

    def close(self):
        self._site.close()

    def _answer(self, request):
        self.requests.append(json.loads(request.body))
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
        if self._script:
            name, arguments = self._script.pop(0)
            item = {
                "type": "function_call",
                "namespace": "mcp__pifox",
                "name": name,
                "arguments": json.dumps(arguments),
            }
            if name == "exec":
                item = {"type": "custom_tool_call", "name": name, "input": arguments}
            item["call_id"] = f"call_{len(self.requests)}"
        events = [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"response_{len(self.requests)}"}},
        ]
        request.reply("".join(f"data: {json.dumps(event)}\n\n" for event in events), mime="text/event-stream")
