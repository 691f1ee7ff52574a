"""A loopback stand-in for a hosted model: it answers chat completions from a script.

It also serves embeddings, in which texts are as alike as their sets of words.
"""

import base64
import json
import re
import threading
import zlib
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

DIMENSIONS = 256


@dataclass
class Received:
    path: str
    key: str
    body: dict

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])


class ScriptedLlm:
    """Each of `says`, `refuses`, `fails` and `sends` scripts the answer to one request."""

    def __init__(self):
        self.requests, self.script = [], deque()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.llm = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def reset(self):
        self.requests.clear()
        self.script.clear()

    def says(self, answer, finish_reason="stop"):
        """Text, or data to send as JSON, or a function of the `Received` that gives either."""

        def step(handler, request):
            said = answer(request) if callable(answer) else answer
            text = said if isinstance(said, str) else json.dumps(said)
            handler.complete(request, "content", text, finish_reason)

        self.script.append(step)

    def refuses(self, reason):
        self.script.append(lambda handler, request: handler.complete(request, "refusal", reason))

    def fails(self, status, **headers):
        """Its error quotes the key, as OpenAI's does in part."""

        def step(handler, request):
            error = {"error": {"message": f"Failed for {request.key}", "type": "scripted"}}
            handler.reply(json.dumps(error), status, **headers)

        self.script.append(step)

    def sends(self, body, content_type="application/json"):
        self.script.append(lambda handler, _: handler.reply(body, content_type=content_type))


def embedding(text):
    vector = np.zeros(DIMENSIONS, "<f4")
    for word in re.findall(r"\w+", text.lower()) or [""]:
        vector[zlib.crc32(word.encode()) % DIMENSIONS] = 1
    return vector / np.linalg.norm(vector)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        llm = self.server.llm
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        key = self.headers.get("authorization", "").removeprefix("Bearer ")
        request = Received(self.path, key, body)
        llm.requests.append(request)
        if llm.script:
            llm.script.popleft()(self, request)
        elif self.path == "/v1/embeddings":
            self.embed(body)
        else:
            self.reply('{"error": {"message": "The script has ended."}}', 500)

    def embed(self, body):
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        as_base64 = body.get("encoding_format") == "base64"
        data = [
            {
                "object": "embedding",
                "index": index,
                "embedding": base64.b64encode(vector).decode() if as_base64 else vector.tolist(),
            }
            for index, vector in enumerate(map(embedding, texts))
        ]
        usage = {"prompt_tokens": len(texts), "total_tokens": len(texts)}
        reply = {"object": "list", "model": body["model"], "data": data, "usage": usage}
        self.reply(json.dumps(reply))

    def complete(self, request, field, text, finish_reason="stop"):
        def completion(kind, **choice):
            choices = [{"index": 0, "finish_reason": None} | choice]
            model = request.body["model"]
            return json.dumps(
                {"id": "scripted", "object": kind, "created": 0, "model": model, "choices": choices}
            )

        if not request.body.get("stream"):
            message = {"role": "assistant", "content": None, field: text}
            self.reply(completion("chat.completion", message=message, finish_reason=finish_reason))
            return
        pieces = re.findall(r"\S+\s*|\s+", text)
        chunks = [completion("chat.completion.chunk", delta={field: piece}) for piece in pieces]
        if finish_reason:
            last = completion("chat.completion.chunk", delta={}, finish_reason=finish_reason)
            chunks += [last, "[DONE]"]
        events = "".join(f"data: {chunk}\n\n" for chunk in chunks)
        self.reply(events, content_type="text/event-stream")

    def reply(self, body, status=200, **headers):
        self.send_response(status)
        headers = {"content_type": "application/json"} | headers
        for name, value in (headers | {"content_length": len(body.encode())}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
