"""A client for one project's memory."""

from tests.support.api import CHAIN


class Memory:
    """Its named methods commit at once. `get`, `post` and the rest send just what they are told."""

    def __init__(self, api, project_path):
        self.api, self.project_path, self.path = api, project_path, f"{project_path}/memory"

    @classmethod
    def create(cls, api, chain_key=CHAIN, **settings):
        chain = api.post("/v1/chains", chain_key=chain_key, **settings)
        path = "/api/v2/customers/{customer_uuid}/projects/{project_uuid}".format(**chain)
        memory = cls(api, path)
        memory.chain_api_key = chain["api_key"]
        return memory

    def using(self, key):
        return Memory(self.api.using(key), self.project_path)

    def get(self, path, /, **arguments):
        return self.api.get(self.path + path, **arguments)

    def post(self, path, /, **arguments):
        return self.api.post(self.path + path, **arguments)

    def patch(self, path, /, **arguments):
        return self.api.patch(self.path + path, **arguments)

    def delete(self, path, /, **arguments):
        return self.api.delete(self.path + path, **arguments)

    def refused(self, status, method, path, /, **arguments):
        return self.api.refused(status, method, self.path + path, **arguments)

    def upsert(self, name, type="entity", **fields):
        return self.post("/entries?flush=true", name=name, type=type, **fields)

    def relate(self, source, label, target, **fields):
        return self.post("/relationships?flush=true", **ends(source, target), label=label, **fields)

    def record(self, topic, *related, **fields):
        uuids = [entry["uuid"] for entry in related]
        return self.post("/events?flush=true", topic=topic, related=uuids, **fields)

    def forget(self, entry, **fields):
        return self.delete(at(entry), flush=True, **fields)

    def read(self, entry, **fields):
        return self.get(at(entry), **fields)

    def names(self, q="", **fields):
        return [entry["name"] for entry in self.get("/search", q=q, **fields)["entries"]]

    def links(self, **fields):
        graph = self.get("/graph", **fields)
        names = {node["uuid"]: node["name"] for node in graph["nodes"]}
        return {(names[e["from"]], e["label"], names[e["to"]]) for e in graph["edges"]}

    @property
    def generation(self):
        return self.get("/changelog")["generation"]


def at(entry):
    return f"/entries/{entry['uuid']}"


def ends(source, target):
    return {"from": source["uuid"], "to": target["uuid"]}
