"""Loopback stand-ins for what cannot run here: an embedding endpoint, and Qdrant's REST API."""

import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from qdrant_client import QdrantClient
from qdrant_client import models as q

DIMENSIONS = 32


class JsonServer:
    """Answers with `answer(method, path, body)`, or hangs up while `is_down`."""

    is_down = False

    def __enter__(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                if not server.is_down:
                    path = urlsplit(self.path).path.strip("/").split("/")
                    reply = server.answer(self.command, path, json.loads(body or "{}"))
                    self.send_response(200)
                    self.send_header("content-type", "application/json")
                    self.end_headers()
                    self.wfile.write(json.dumps(reply).encode())

            do_GET = do_POST = do_PUT = respond

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class WordEmbeddings(JsonServer):
    """Texts are as alike as the words that they share."""

    @property
    def settings(self):
        return {"embedding_model": "words", "embedding_url": self.url}

    def answer(self, method, path, body):
        vectors = [[0] * DIMENSIONS for _ in body["input"]]
        for vector, text in zip(vectors, body["input"], strict=True):
            for word in text.split():
                vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
        return {"data": [{"index": n, "embedding": each} for n, each in enumerate(vectors)]}


class LocalQdrant(JsonServer):
    """The client's own local mode, behind the routes that we use."""

    def __init__(self):
        self._lock = threading.Lock()
        self.lose_everything()

    def lose_everything(self):
        self._client = QdrantClient(":memory:")

    def answer(self, method, path, body):
        with self._lock:
            result = self._result(self._client, method, path[1:], body)
        return {"result": result.model_dump() if hasattr(result, "model_dump") else result}

    def _result(self, client, method, path, body):
        match method, path:
            case "GET", []:
                return client.get_collections()
            case "GET", [name, "exists"]:
                return {"exists": client.collection_exists(name)}
            case "PUT", [name]:
                return client.create_collection(name, q.VectorParams(**body["vectors"]))
            case "PUT", [_, "index"]:
                return {"status": "completed"}
            case "PUT", [name, "points"]:
                return client.upsert(name, q.PointsList(**body).points)
            case "POST", [name, "points", "delete"]:
                return client.delete(name, q.FilterSelector(**body))
            case "POST", [name, "points", "query"]:
                asked = q.QueryRequest(**body)
                return client.query_points(
                    name, asked.query, query_filter=asked.filter, limit=asked.limit
                )
        raise NotImplementedError(path)
