"""A server on which any operation can be made to succeed."""

import secrets
from types import SimpleNamespace

from ian_memory.catalogue import BY_NAME
from tests.auth.matrix.requests import arguments_for
from tests.auth.matrix.world import Place
from tests.support.api import CHAIN

CALLER = "caller"
"""Among what an operation needs: the key to send it with, if not the owner's."""
_OLD_THOUGHTS = 900
_TEXTS = ("content", "query", "context", "question", "situation", "message")


def over_rest(operation, arguments):
    rest = {name: each for name, each in arguments.items() if f"{{{name}}}" not in operation.path}
    return operation.method, operation.path.format(**arguments), rest


def over_mcp(operation, arguments):
    params = {"name": operation.tool, "arguments": arguments}
    return "POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def fresh():
    return f"name-{secrets.token_hex(5)}"


class Stage:
    def __init__(self, server, api, corpus, receiver_url, llm, needs):
        self.server, self.api, self.corpus = server, api, corpus
        self._receiver_url, self._llm, self._needs = receiver_url, llm, needs
        self._chain = api.patch(f"/v1/chains/{CHAIN}/access", access_mode="admin")
        self.forks = []
        self._for_reads, self._thoughts, anchor = {}, [], "genesis"
        while len(self._thoughts) < _OLD_THOUGHTS:
            walk = {"anchor": anchor, "direction": "forward", "chunk_size": 100}
            chunk = api.post("/v1/thoughts/traverse", chain_key=CHAIN, **walk)
            self._thoughts += [thought["uuid"] for thought in chunk["thoughts"]]
            anchor = chunk["next_cursor"]

    def do(self, name, /, **given):
        """Off the clock. Gives the arguments and the reply in one dictionary."""
        key, arguments = self.request(BY_NAME[name], given)
        method, path, rest = over_rest(BY_NAME[name], arguments)
        if key == self.api.key:
            return arguments | self.api.ok(method, path, **rest)
        with self.api.using(key) as api:
            return arguments | api.ok(method, path, **rest)

    def request(self, operation, given=()):
        """A key, and arguments. What a write uses up is made anew each time."""
        needed = self._for_reads.get(operation) or self._needs.get(operation.name, _nothing)(self)
        if operation.reads_only:
            self._for_reads[operation] = needed
        arguments = self._example(operation) | needed | dict(given)
        if not operation.reads_only and self._thoughts[-1] in str(arguments):
            self._thoughts.pop()
        self._llm.reset()
        for _ in range(2):
            self._llm.says(_answer)
        return arguments.pop(CALLER, self.api.key), arguments

    def _example(self, operation):
        ids = [self._chain[name] for name in ("workspace_id", "customer_uuid", "project_uuid")]
        place = Place(CHAIN, CHAIN, *ids, [self._thoughts[-1], self._thoughts[0]], None)
        world = SimpleNamespace(mode="admin", places={"own": place})
        arguments = arguments_for(operation, world, place, self._receiver_url)
        for name in arguments.keys() & _TEXTS:
            is_saved = not operation.reads_only and name != "question"
            arguments[name] = self.corpus.thought()["content"] if is_saved else self.corpus.query()
        return arguments


def _nothing(stage):
    return {}


def _answer(request):
    if "response_format" not in request.body:
        return "It is in memory."
    thought = {"thought_type": "Fact", "tags": [], "concepts": [], "importance": 0.5}
    said = {"answer": "It is.", "cited": [1], "thoughts": [thought | {"content": fresh()}]}
    fields = request.body["response_format"]["json_schema"]["schema"]["properties"]
    return {name: said.get(name, []) for name in fields}
