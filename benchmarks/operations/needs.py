"""What an operation needs in order to succeed, beyond its declared example."""

from benchmarks.operations.stage import CALLER, fresh
from tests.support.processes import eventually

# So that listings have something to list.
SEEDS = """drive_set predict procedural_save routing_verdict rupture_open self_link upload_skill
start_audit_session set_relationship record_event take_turn create_template""".split()

VARIANTS = {
    "search": {
        "by words": lambda stage: {
            "text": stage.corpus.query(),
            "rank_by": "relevance",
            "limit": 10,
        }
    },
    "search_entries": {"by words": lambda stage: {"q": stage.corpus.query()}},
}


def _after(name, *fields, **given):
    """Do that operation first, and take these of its arguments and reply."""

    def need(stage):
        done = stage.do(name, **given)
        return {field: done[field] for field in fields}

    return need


def _new(*fields, **given):
    return lambda stage: {field: fresh() for field in fields} | given


def _new_email(stage):
    return {"email": f"{fresh()}@example.com"}


def _two(name, **given):
    return lambda stage: {end: stage.do(name, **given)["uuid"] for end in ("from", "to")}


def _entry(stage):
    entry = stage.do("upsert_entry")
    return {"uuid": entry["uuid"], "generation": entry["generation"], "flush": True}


def _staged(stage):
    stage.do("upsert_entry", flush=False)
    return {}


def _hook(stage):
    """On a chain of its own, or every later write would be delivered."""
    return {"chain_key": stage.do("create_chain")["chain_key"], "events": ["thought.mistake"]}


def _delivery(stage):
    hook = stage.do("create_webhook")
    stage.do("append", chain_key=hook["chain_key"], thought_type="Mistake")
    path = f"/v1/webhooks/{hook['id']}/deliveries"
    delivered = eventually(lambda: stage.api.get(path)["deliveries"])
    return {"id": hook["id"], "delivery_id": delivered[0]["id"]}


def _member(stage):
    return {"user_id": stage.do("register_invited")["user"]["id"]}


def _invited_account(stage):
    account = stage.do("register")
    return {"token": stage.do("invite", email=account["email"])["token"], CALLER: account["token"]}


def _fork(stage):
    stage.forks.append(fresh())
    return {"target_chain_key": stage.forks[-1]}


def _forked(stage):
    fork = stage.forks.pop() if stage.forks else stage.do("fork_chain")["target_chain_key"]
    return {"chain_key": stage.do("set_access", chain_key=fork)["chain_key"]}


_NEEDS = {
    "get_agent disable_agent enable_agent": _after("upsert_agent", "agent_id"),
    "upsert_agent add_agent_key": _new("agent_id"),
    "revoke_agent_key": _after("add_agent_key", "agent_id"),
    "log_audit_action complete_audit_session verify_audit_session export_session_bundle": _after(
        "start_audit_session", "session_id"
    ),
    "revoke_api_key": _after("create_api_key", "id"),
    "register invite": _new_email,
    "login reset_any_password": _after("register", "email"),
    "use_password_reset": _after("reset_any_password", "token"),
    "drive_set create_template define_plan": _new("name"),
    "drive_satisfy drive_retire": _after("drive_set", "uuid"),
    "predict_resolve": _after("predict", "uuid"),
    "procedural_outcome": _after("procedural_save", "uuid"),
    "rupture_repair": _after("rupture_open", "uuid"),
    "self_link": _two("append", thought_type="Belief"),
    "promote_to_yo": _after("append", "uuid", thought_type="Belief"),
    "create_chain bootstrap": _new("chain_key"),
    "fork_chain": _fork,
    "delete_chain": _forked,
    "get_chain_key": _after("regenerate_chain_key"),
    "create_connector": _new("connector_key"),
    "get_connector regenerate_connector_key delete_connector": _after(
        "create_connector", "connector_key"
    ),
    "get_conversation update_conversation delete_conversation catch_up_conversation": _after(
        "start_conversation", "uuid"
    ),
    "take_turn": lambda stage: {"uuid": stage.do("start_conversation")["uuid"], "stream": False},
    "ask_memory": _new(stream=False),
    "unarchive": _after("archive", "uuid"),
    "unarchive_bulk": _after("archive_bulk", "uuids"),
    "unpin": _after("pin", "uuid"),
    "unsupersede": lambda stage: {"uuid": stage.do("supersede")["supersedes"]},
    "append_batch": lambda stage: {"thoughts": [stage.corpus.thought()]},
    "disable_page": _after("enable_page"),
    "persona_get persona_assemble": _after("upload_skill", tags=["persona:nora"]),
    "create_workspace": _new("workspace_key"),
    "delete_workspace": _after("create_workspace", "workspace_key"),
    "assign_chain": lambda stage: {
        "chain_key": stage.do("create_chain")["chain_key"],
        "workspace_key": stage.do("create_workspace")["workspace_key"],
    },
    "delete_plan": _after("define_plan", "name"),
    "upsert_entry": _new("name", flush=True),
    "commit_batch": lambda stage: {"entries": [{"name": fresh(), "type": "entity"}]},
    "flush_staged discard_staged": _staged,
    "get_entry get_neighborhood": _after("upsert_entry", "uuid"),
    "update_entry": lambda stage: _entry(stage) | {"hint": fresh()},
    "forget_entry": _entry,
    "set_relationship": lambda stage: _two("upsert_entry")(stage) | {"flush": True},
    "remove_relationship": _after("set_relationship", "from", "to", "flush"),
    "record_event": _new("topic", flush=True),
    "get_event": _after("record_event", "uuid"),
    "upload_skill": _new("skill_id"),
    "read_skill skill_versions deprecate_skill revoke_skill": _after("upload_skill", "skill_id"),
    "rename_tag": lambda stage: {"from": stage.do("append", tags=[fresh()])["tags"][0]},
    "delete_template": _after("create_template", "name"),
    "state_at": _new(at="0m"),
    "create_webhook": _hook,
    "delete_webhook list_deliveries": _after("create_webhook", "id"),
    "redeliver": _delivery,
    "withdraw_invitation": _after("invite", "id"),
    "register_invited": _after("invite", "token"),
    "accept_invitation": _invited_account,
    "revoke_workspace_key": _after("generate_workspace_key", "id"),
    "set_member_tier remove_member reset_member_password": _member,
    "leave_workspace": lambda stage: {CALLER: stage.do("register_invited")["token"]},
}
NEEDS = {name: need for names, need in _NEEDS.items() for name in names.split()}
