from base64 import b64encode

import pytest
from nacl.signing import SigningKey

from tests.support.api import CHAIN
from tests.support.lifecycle import detail, fork

AGENT = "my-agent"
KEYS = f"/v1/agents/{AGENT}/keys"


def public(key):
    return b64encode(bytes(key.verify_key)).decode()


def register(api, key_id="k1"):
    key = SigningKey.generate()
    fields = {"key_id": key_id, "algorithm": "ed25519", "public_key_bytes": public(key)}
    reply = api.post(KEYS, chain_key=CHAIN, **fields)
    assert reply.items() >= (fields | {"agent_id": AGENT, "status": "active"}).items()
    return key


def signed(key, content, key_id="k1"):
    signature = b64encode(key.sign(content.encode()).signature).decode()
    return {"content": content, "signing_key_id": key_id, "thought_signature": signature}


def refusal(api, chain_key=CHAIN, **fields):
    fields = {"chain_key": chain_key, "agent_id": AGENT, **fields}
    return api.refused(403, "POST", "/v1/thoughts", **fields)["error"]


def test_agents_register_on_first_use_and_can_be_described(api):
    api.append("one", agent_id="claude-code-1")
    api.append("two", agent_id="cursor", chain_key="other")
    named = {"chain_key": CHAIN, "agent_id": "claude-code-1"}
    api.post("/v1/agents", **named, display_name="Claude Code", description="Writes code")
    agent = api.post("/v1/agents", **named, description="Reviews code")

    assert (agent["display_name"], agent["description"]) == ("Claude Code", "Reviews code")
    assert api.get("/v1/agents/claude-code-1", chain_key=CHAIN) == agent
    assert api.get("/v1/agents", chain_key=CHAIN) == {"agents": [agent], "total": 1}
    everywhere = api.get("/v1/agents")["agents"]
    assert [each["agent_id"] for each in everywhere] == ["cursor", "claude-code-1"]
    api.refused(404, "GET", "/v1/agents/cursor", chain_key=CHAIN)


def test_a_disabled_agent_writes_nowhere_until_an_admin_enables_it(api):
    own = api.using(api.post("/v1/chains", chain_key=CHAIN)["api_key"])
    for chain_key in CHAIN, "other":
        api.append("before", agent_id=AGENT, chain_key=chain_key)

    reply = api.post(f"/v1/agents/{AGENT}/disable")
    assert reply == {"agent_id": AGENT, "status": "disabled", "chain_keys": ["other", CHAIN]}
    assert own.post("/v1/agents", chain_key=CHAIN, agent_id=AGENT)["status"] == "disabled"
    own.refused(403, "POST", f"/v1/agents/{AGENT}/enable")
    assert refusal(api, content="before") == "agent_disabled"

    api.post(f"/v1/agents/{AGENT}/enable", chain_key=CHAIN)
    api.append("after", agent_id=AGENT)
    assert refusal(api, "other", content="after") == "agent_disabled"
    api.refused(404, "POST", "/v1/agents/nobody/disable")


def test_the_three_stages_of_signing(api):
    unchecked = api.append(agent_id=AGENT, **signed(SigningKey.generate(), "no keys yet"))
    assert detail(api, unchecked)["signature_verified"] is False

    key = register(api)
    assert refusal(api, content="no keys yet") == "signature_required"
    checked = api.append(agent_id=AGENT, thought_type="Decision", **signed(key, "Le café"))
    assert detail(api, checked)["signature_verified"] is True

    assert api.delete(f"{KEYS}/k1", chain_key=CHAIN)["status"] == "revoked"
    assert refusal(api, **signed(key, "Le café")) == "signing_key_revoked"
    assert refusal(api, content="unsigned") == "signature_required"
    api.append(agent_id=AGENT, **signed(register(api, "k2"), "rotated", "k2"))
    assert api.verify()["verified"]


def test_a_wrong_signature_is_refused(api):
    good = signed(register(api), "pay 5")
    for wrong in {"content": "pay 50"}, *({"thought_signature": s} for s in ("é", "!", "AAAA")):
        assert refusal(api, **good | wrong) == "invalid_signature"
    assert refusal(api, **good | {"signing_key_id": "k9"}) == "unknown_signing_key"


@pytest.mark.parametrize("path", ["retrospective", "batch", "supersede", "revise"])
def test_every_way_to_write_needs_the_signature(api, path):
    old = api.append("old", agent_id=AGENT)["uuid"]
    key = register(api)

    def send(thought):
        fields = {
            "retrospective": {"agent_id": AGENT, **thought},
            "batch": {"agent_id": AGENT, "thoughts": [signed(key, "first"), thought]},
            "supersede": {"agent_id": AGENT, "supersedes": old, **thought},
            "revise": {"supersedes": old, **thought},
        }
        return api.send("POST", f"/v1/thoughts/{path}", chain_key=CHAIN, **fields[path])

    assert (send({"content": "new"}).status_code, api.search()) == (403, ["old"])
    assert send(signed(key, "new")).status_code == 201


def test_bootstrap_and_links_are_no_way_round_signing(api):
    register(api)
    api.refused(403, "POST", "/v1/chains/bootstrap", chain_key=CHAIN, agent_id=AGENT, content="x")
    api.refused(403, "GET", "/v1/simple", chain=CHAIN, action="save", agent=AGENT, content="x")


def test_a_fork_keeps_signatures_and_the_duty_to_sign(api):
    key = register(api)
    api.append(agent_id=AGENT, **signed(key, "signed"))
    api.delete(f"{KEYS}/k1", chain_key=CHAIN)

    fork(api, CHAIN, "copy")
    assert [each["signature_verified"] for each in api.everything("copy")] == [True]
    assert refusal(api, "copy", **signed(key, "later")) == "signing_key_revoked"


def test_only_a_wide_key_manages_signing_keys_and_none_is_replaced_or_revived(api):
    own = api.using(api.post("/v1/chains", chain_key=CHAIN)["api_key"])
    key = register(api)
    other = {"chain_key": CHAIN, "public_key_bytes": public(SigningKey.generate())}

    own.refused(403, "POST", KEYS, key_id="k2", **other)
    own.refused(403, "DELETE", f"{KEYS}/k1", chain_key=CHAIN)
    api.refused(409, "POST", KEYS, key_id="k1", **other)
    api.refused(404, "DELETE", f"{KEYS}/k9", chain_key=CHAIN)
    api.delete(f"{KEYS}/k1", chain_key=CHAIN)
    api.refused(409, "POST", KEYS, chain_key=CHAIN, key_id="k2", public_key_bytes=public(key))


def test_bad_public_keys_and_the_servers_own_agent_are_refused(api):
    fields = {"chain_key": CHAIN, "key_id": "k1"}
    for bad in "not base64", "AAAA", b64encode(bytes(32)).decode():
        error = api.refused(422, "POST", KEYS, **fields, public_key_bytes=bad)
        assert error["field"] == "public_key_bytes"
    good = public(SigningKey.generate())
    api.refused(422, "POST", "/v1/agents/ianagents/keys", **fields, public_key_bytes=good)
    api.refused(422, "POST", "/v1/agents/ianagents/disable")
