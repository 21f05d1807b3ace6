"""A loopback model of the Codex routes that pi and PiFox use."""

import base64
import io
import json
from compression import zstd

from PIL import Image

from tests.rig import Site


def login(account, serial=0):
    claims = {"https://api.openai.com/auth": {"chatgpt_account_id": account}, "serial": serial}
    return f"e30.{base64.b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.made-up"


def png():
    saved = io.BytesIO()
    Image.new("RGBA", (30, 20), "red").save(saved, "PNG")
    return saved.getvalue()


class OpenAI(Site):
    def __init__(self, folder):
        super().__init__(folder)
        self.requests, self.script = [], []
        self.compactions = 1  # how many items a compaction gives
        self.image_status = 200
        self.refuses_items = False
        self.route(self._respond, "/codex/responses")
        for base in "/codex", "/v1":
            for route in "generations", "edits":
                self.route(self._draw, f"{base}/images/{route}")

    def sign_in(self, pi, account="first", serial=0):
        models = json.loads((pi.agent / "models.json").read_text())
        models["providers"]["openai-codex"] = {"baseUrl": self.url}
        (pi.agent / "models.json").write_text(json.dumps(models))
        token = {
            "type": "oauth",
            "access": login(account, serial),
            "refresh": "none",
            "expires": 2**50,
            "accountId": account,
        }
        (pi.agent / "auth.json").write_text(json.dumps({"openai-codex": token}))
        settings = {"transport": "sse", "compaction": {"keepRecentTokens": 1}, "retry": {"enabled": False}}
        (pi.agent / "settings.json").write_text(json.dumps(settings))

    def _note(self, request):
        is_packed = request.headers.get("Content-Encoding") == "zstd"
        body = json.loads(zstd.decompress(request.body) if is_packed else request.body)
        self.requests.append({"path": request.path, "headers": request.headers, **body})
        return body

    def _draw(self, request):
        self._note(request)
        if self.image_status is None:
            request.close_connection = True
            return
        made = {"data": [{"b64_json": base64.b64encode(png()).decode()}]}
        failed = {"error": {"message": f"No, {request.headers['Authorization']}"}}
        request.reply(
            json.dumps(made if self.image_status == 200 else failed), self.image_status, "application/json"
        )

    def _respond(self, request):
        body = self._note(request)
        kinds, number = [item.get("type") for item in body["input"]], len(self.requests)
        if self.refuses_items and "compaction" in kinds:
            error = {
                "code": "invalid_encrypted_content",
                "message": "The encrypted content could not be verified.",
            }
            return request.reply(json.dumps({"error": error}), 400, "application/json")
        if kinds[-1] == "compaction_trigger":
            items = [
                {
                    "type": "compaction",
                    "id": "cmp",
                    "encrypted_content": f"sealed-{kinds.count('compaction')}",
                }
            ] * self.compactions
        elif self.script:
            items = [{"id": f"ctc_{number}", "call_id": f"call_{number}", **self.script.pop(0)}]
        else:
            cited = {"type": "url_citation", "url": "https://example.com/found", "title": "Found"}
            content = [{"type": "output_text", "text": "A readable answer.", "annotations": [cited]}]
            items = [{"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}]
        events = [
            {"type": f"response.output_item.{stage}", "output_index": at, "item": item}
            for at, item in enumerate(items)
            for stage in ("added", "done")
        ]
        events.append(
            {"type": "response.completed", "response": {"id": f"resp_{number}", "status": "completed"}}
        )
        return request.reply(
            "".join(f"data: {json.dumps(event)}\n\n" for event in events), mime="text/event-stream"
        )
