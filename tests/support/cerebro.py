"""A client for Cerebro's routes, as one agent in one chain."""

from tests.support.api import CHAIN

SOON = "2099-01-01"


class Nora:
    def __init__(self, api, chain_key=CHAIN):
        self.api, self.chain_key = api, chain_key

    def send(self, path, content, **fields):
        fields = {"chain_key": self.chain_key, "agent_id": "nora", "content": content} | fields
        return self.api.send("POST", f"/v1/cerebro/{path}", **fields)

    def write(self, path, content, **fields):
        response = self.send(path, content, **fields)
        assert response.status_code == 201, response.text
        return response.json()

    def read(self, path, **fields):
        return self.api.get(f"/v1/cerebro/{path}", chain_key=self.chain_key, **fields)

    def predict(self, content, probability, **fields):
        return self.write("predictions", content, probability=probability, due_at=SOON, **fields)

    def believe(self, content, **fields):
        return self.api.append(content, thought_type="Belief", **fields)

    def link(self, start, end, relation, **fields):
        ends = {"from": start["uuid"], "to": end["uuid"]}
        return self.send(
            "self/links", "They bear on each other", relation=relation, **ends | fields
        )

    def promote(self, belief):
        return self.api.post(f"/v1/cerebro/self/{belief['uuid']}/promote")

    def skill(self, skill_id, content, tags=("persona:nora",)):
        fields = {"chain_key": self.chain_key, "agent_id": "nora", "tags": tags}
        self.api.post("/v1/skills/upload", skill_id=skill_id, content=content, **fields)

    def assemble(self, **fields):
        return self.api.post("/v1/personas/nora/assemble", chain_key=self.chain_key, **fields)
