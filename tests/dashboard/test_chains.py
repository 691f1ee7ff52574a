import tomllib

import httpx
from playwright.sync_api import expect

from ianagents import AgentKey
from tests.chains.test_damage import DAMAGED, UNREADABLE
from tests.integrity.test_verify import TAMPERINGS, chain_id


def test_a_new_chains_key_is_in_its_prompts_but_not_in_the_one_that_git_would_track(user):
    user.press("New chain")
    user.submit("Create chain", Key="garden")
    key = user.secret()
    user.page.get_by_role("row", name="garden").get_by_role("link", name="Prompt").click()
    user.sees(key)
    user.press("Claude Code")
    connection, prompt = user.page.locator("pre").all_inner_texts()
    assert key in connection and "chain=garden" in connection
    assert "garden" in prompt and key not in prompt
    user.press("Codex")
    user.sees("[mcp_servers.ianagents]")
    codex = tomllib.loads(user.page.locator("pre").first.inner_text())["mcp_servers"]["ianagents"]
    assert codex["http_headers"] == {"Authorization": f"Bearer {key}"}
    assert key not in user.page.evaluate("JSON.stringify([location, localStorage])")


def test_a_chain_is_published_made_read_only_rekeyed_and_deleted(user, api, memory):
    api.append("For all to see")
    user.open("chains/project/settings")
    user.press("Turn on")
    user.submit("Publish")
    address = user.page.locator("pre").inner_text()
    assert "For all to see" in httpx.get(address).text
    user.field("Access mode of project").select_option("read")
    user.sees("Access mode changed")
    assert api.get("/v1/chains/project")["access_mode"] == "read"
    user.press("New key")
    user.submit("Make a new key")
    assert api.using(user.secret()).search() == ["For all to see"]
    api.using(memory.chain_api_key).refused(401, "GET", "/v1/chains")
    user.press("Delete chain")
    user.submit("Delete for good", Type_project_to_confirm="porject")
    user.sees("That is not this chain's key.")
    user.submit("Delete for good", Type_project_to_confirm="project")
    user.sees("No chains yet")


def test_an_agent_is_given_a_signing_key_which_is_revoked_and_is_then_disabled(user, api):
    def refusal():
        thought = {"chain_key": "project", "agent_id": "bot", "content": "Unsigned"}
        return api.refused(403, "POST", "/v1/thoughts", **thought)["error"]

    user.open("chains/project/agents")
    user.press("New agent")
    user.submit("Save agent", Id="bot")
    user.press("Add")
    user.submit("Add key", Key_id="k1", Public_key=AgentKey.generate("bot", "k1").public_key)
    user.sees("Required, 1 key")
    assert refusal() == "signature_required"
    user.press("Revoke")
    user.submit("Revoke")
    user.sees("Required, 0 keys")
    user.press("Disable")
    user.submit("Disable")
    assert refusal() == "agent_disabled"


def test_a_page_says_when_it_cannot_keep_up_and_goes_with_its_chain(user, api):
    user.page.route("**/status", lambda route: route.fulfill(status=500, json={}))
    user.follow("project")
    user.sees("This page may be out of date.")
    api.using(api.token).delete("/v1/chains/project")
    user.page.unroute_all()
    user.sees("There is nothing at this address")
    user.was_refused(500)
    user.was_refused(404)


def test_a_tag_is_renamed(user, api):
    api.append("Tagged", tags=["frontnd"])
    user.open("chains/project/tags")
    user.press("Rename")
    user.submit("Rename", New_name="frontend")
    user.follow("frontend")
    user.sees("Tagged")


def test_activity_counts_days_that_span_pages_and_links_to_them(user, api):
    api.append_all(*({"content": f"Old {n}", "occurred_at": "3d"} for n in range(130)), "New")
    user.open("chains/project/activity")
    bars = user.page.locator(".bars [href]")
    expect(bars).to_have_count(2)
    assert bars.last.get_attribute("title").endswith(": 1 thought")
    bars.first.click()
    user.sees("1–50 of 130")


def test_a_skills_versions_are_compared_word_by_word(user):
    user.open("chains/project/skills")
    user.press("New skill")
    user.submit("Save skill", Id="deploy", Instructions="Deploy on Friday")
    user.press("New version")
    user.submit("Save skill", Instructions="Deploy on Monday")
    expect(user.page.locator("del")).to_have_text("Friday")
    expect(user.page.locator("ins")).to_have_text("Monday")


def test_an_audit_session_shows_its_steps_and_its_verdict(user, api):
    at = {"chain_key": "project", "agent_id": "tester"}
    session = api.post("/v1/audit/session/start", task="Tidy up", **at)["session_id"]
    api.post("/v1/audit/action", session_id=session, action="Swept the floor", **at)
    user.open("chains/project/audit")
    user.follow("Tidy up")
    user.sees("Swept the floor")
    user.sees("The record of this session is intact.")


def test_integrity_says_where_a_chain_breaks(user, api, server):
    api.append_all("One", "Two", "Three", "Four")
    user.open("chains/project/integrity")
    user.sees("This chain is intact.")
    user.sees("This browser has kept its first checkpoint")
    api.append("Five")
    user.press("Check again")
    user.sees("History has only grown")
    server.sql(*TAMPERINGS["body"], chain_id(server, api))
    user.press("Check again")
    user.sees("This chain is broken at event 3.")


def test_a_damaged_chain_is_not_shown_as_empty_or_left_out(user, api, server):
    uuids = [api.post("/v1/chains", chain_key=name)["project_uuid"] for name in "ab"]
    for statement, uuid in zip((DAMAGED[0], UNREADABLE[0]), uuids, strict=True):
        server.sql(statement, uuid)
    user.page.reload()
    user.sees(f"{uuids[1]} is damaged")
    expect(user.page.get_by_role("row", name="damaged")).to_have_count(1)
    server.sql("DELETE FROM chains WHERE uuid = ANY($1)", uuids)


def test_a_proof_holds_in_the_browser_and_fails_if_the_text_shown_was_swapped(user, api):
    def swap(route):
        reply = route.fetch()
        route.fulfill(response=reply, json=reply.json() | {"content": "Pay Mallory"})

    uuid = api.append("Pay Alice")["uuid"]
    user.open(f"chains/project/thoughts?thought={uuid}")
    user.press("Check proof")
    user.sees("Proved in this browser")
    user.page.route(f"**/v1/thoughts/{uuid}?*", swap)
    user.page.reload()
    user.press("Check proof")
    user.sees("What is shown here is not what was signed.")
