"""Chains in one access mode, and every kind of credential in one tier."""

import itertools
from typing import NamedTuple

from tests.auth.matrix.oracle import NARROW_TOOLS, TIERS
from tests.support.teams import guest, join

_numbers = itertools.count()


class Place(NamedTuple):
    chain_key: str
    name: str
    """Of the chain, and of a connector to it."""
    workspace_id: int
    customer_uuid: str
    project_uuid: str
    thoughts: list[str]
    connector_key: str


class People:
    def __init__(self, server):
        self.owner, self.stranger = server.register(), server.register()
        self.members = {}
        for tier in TIERS:
            self.owner.post("/v1/workspaces", workspace_key=tier)
            member = guest(self.owner, tier, tier)
            self.members[tier] = member.using(member.token)
            self.members[tier].email = member.email
        revoked = self.owner.post("/auth/api-keys")
        self.owner.delete(f"/auth/api-keys/{revoked['id']}")
        self.revoked_key = revoked["api_key"]


class World:
    def __init__(self, people, tier, mode):
        self.people, self.tier, self.mode = people, tier, mode
        owner = people.owner
        self.places = {
            "elsewhere": self._place(owner, "default"),
            "foreign": self._place(people.stranger, "default"),
        }
        workspace_key = owner.post(f"/v1/workspaces/{tier}/generate-key", tier=tier)
        self.keys = {
            "revoked": people.revoked_key,
            "session": people.members[tier].key,
            "account": owner.post("/auth/api-keys", tier=tier)["api_key"],
            "workspace": workspace_key["api_key"],
        }
        self.renew()

    def renew(self):
        """Replace whatever an allowed request may have used up."""
        owner, member, tier = self.people.owner, self.people.members[self.tier], self.tier
        if not member.send("GET", f"/v1/workspaces/{tier}").is_success:
            join(owner, member, tier, tier)
            return
        self.places["sibling"] = self._place(owner, tier)
        own = self.places["own"] = self._place(owner, tier)
        narrow = self._connector(owner, f"{own.name}-narrow", own.chain_key, tools=NARROW_TOOLS)
        chain_key = owner.post(f"/v1/chains/{own.chain_key}/key/regenerate", tier=tier)["api_key"]
        self.keys |= {
            "chain": chain_key,
            "connector": own.connector_key,
            "narrow connector": narrow,
        }

    def place(self, kind, name):
        """A sibling is the nearest chain that is not the key's own."""
        return self.places["elsewhere" if (kind, name) == ("workspace", "sibling") else name]

    def _place(self, api, workspace):
        name = f"chain-{next(_numbers)}"
        saved = api.append_all("The sky is blue", "Tea is hot", chain_key=f"{workspace}/{name}")
        chain = api.patch(f"/v1/chains/{name}/access", access_mode=self.mode)
        chain_key = f"{chain['workspace_id']}/{name}"
        return Place(
            chain_key,
            name,
            chain["workspace_id"],
            chain["customer_uuid"],
            chain["project_uuid"],
            [thought["uuid"] for thought in saved],
            self._connector(api, name, chain_key),
        )

    def _connector(self, api, name, chain_key, **fields):
        fields |= {"connector_key": name, "connector_type": "full", "default_chain_key": chain_key}
        return api.post("/v1/connectors", tier=self.tier, **fields)["api_key"]
