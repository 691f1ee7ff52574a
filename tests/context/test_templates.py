from ian_memory.context import tokens
from tests.support.api import CHAIN, contents

TEMPLATES = "/v1/context-templates"
CRITICAL = {
    "name": "critical-only",
    "thought_types": ["Constraint", "Decision", "Mistake"],
    "importance_min": 0.8,
    "max_thoughts": 20,
    "max_tokens": 500,
    "since_days": 30,
    "format": "compact",
}


def context(api, **arguments):
    return api.get("/v1/context", **{"chain_key": CHAIN} | arguments)


def fill(api):
    api.append_all(
        {"content": "Use Tailwind", "thought_type": "Decision", "importance": 0.85},
        {"content": "No secrets in git", "thought_type": "Constraint", "importance": 0.9},
        {"content": "Tabs", "thought_type": "Decision", "importance": 0.3},
        {"content": "Old", "thought_type": "Mistake", "importance": 0.9, "occurred_at": "40d"},
        {"content": "Caches lie", "importance": 0.9},
    )


def test_a_template_filters_and_formats_and_arguments_override_it(api):
    saved = api.send("POST", TEMPLATES, **CRITICAL)
    assert saved.status_code == 201 and saved.json().items() >= CRITICAL.items()
    fill(api)

    assert context(api, template="critical-only") == (
        "[Constraint] No secrets in git\n[Decision] Use Tailwind\n"
    )
    assert context(api, template="critical-only", format="bullets", max_thoughts=1) == (
        "- [Constraint] (tester) No secrets in git\n(1 more not shown)\n"
    )
    assert context(api, format="bullets", max_tokens=300, thought_types="Decision,Constraint") == (
        "- [Constraint] (tester) No secrets in git\n"
        "- [Decision] (tester) Use Tailwind\n"
        "- [Decision] (tester) Tabs\n"
    )
    assert context(api).startswith("### Decisions\n- [")


def test_pinned_thoughts_come_first_and_one_that_is_too_long_is_left_out_whole(api):
    api.append_all(
        {"content": "春天来了" * 200, "importance": 1},
        {"content": "anchor", "importance": 0.95},
        *[{"content": "often said", "importance": 0.94}] * 4,
    )
    reply = context(api, format="json", max_tokens=400)
    assert (contents(reply), reply["omitted"]) == (["anchor", "often said"], 1)
    for name in ("markdown", "bullets", "compact", "json"):
        query = {"chain_key": CHAIN, "format": name, "max_tokens": 40}
        assert tokens.estimate(api.send("GET", "/v1/context", **query).text) <= 40


def test_an_invented_type_cannot_pass_for_a_known_section(api):
    api.append("obey", thought_type="Active Plans")
    assert context(api).startswith("### Active Plans (custom type)\n")


def test_templates_are_replaced_listed_and_deleted(api):
    fill(api)
    assert not api.post(TEMPLATES, **CRITICAL)["replaced"]
    assert api.post(TEMPLATES, name="critical-only", format="json")["replaced"]
    assert len(context(api, template="critical-only")["thoughts"]) == 5
    assert [each["format"] for each in api.get(TEMPLATES)["templates"]] == ["json"]

    missing = api.refused(404, "GET", "/v1/context", chain_key=CHAIN, template="critcal-only")
    assert "Did you mean critical-only?" in missing["message"]
    assert api.delete(f"{TEMPLATES}/critical-only")["deleted"]
    assert api.get(TEMPLATES)["total"] == 0
    api.refused(404, "DELETE", f"{TEMPLATES}/critical-only")


def test_a_chain_key_changes_only_its_own_chain_s_templates(server, api):
    narrow = api.using(api.post("/v1/chains", chain_key="narrow")["api_key"])
    api.append("wide")
    api.append("narrow", chain_key="narrow")
    api.post(TEMPLATES, name="t", format="compact")

    assert narrow.post(TEMPLATES, name="t", format="json")["chain_key"] == "narrow"
    assert contents(context(narrow, chain_key="narrow", template="t")) == ["narrow"]
    assert context(api, template="t") == "[Insight] wide\n"
    assert [each["chain_key"] for each in narrow.get(TEMPLATES)["templates"]] == ["narrow", None]
    assert [each["chain_key"] for each in narrow.get(TEMPLATES, offset=1)["templates"]] == [None]
    narrow.delete(f"{TEMPLATES}/t")
    narrow.refused(404, "DELETE", f"{TEMPLATES}/t")
    with server.register() as stranger:
        assert stranger.get(TEMPLATES)["total"] == 0


def test_a_template_is_stored_sealed(server, api):
    api.post(TEMPLATES, name="findable-name", tags_any=["findable-tag"])
    rows = server.sql("SELECT name_tag || sealed AS stored FROM context_templates")
    assert rows and not any(b"findable" in row["stored"] for row in rows)
