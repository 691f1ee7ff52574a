"""Every page, on a memory whose every stored field is markup."""

from urllib.parse import quote

import httpx
import pytest

from tests.support.servers import ianagents

MARKUP = "<img src=x onerror=alert(1)><b id=injected>"
LOOKS = {
    "light": {"color_scheme": "light"},
    "dark phone": {"color_scheme": "dark", "viewport": {"width": 375, "height": 740}},
}
SCROLLS_SIDEWAYS = """[document.documentElement, ...document.querySelectorAll("main, .panel")]
    .some((each) => each.scrollWidth > each.clientWidth)"""


def pages_of_markup(api, memory):
    """Each page's address, and some text that it has once it has loaded."""
    at = {"chain_key": "project", "agent_id": MARKUP}
    named = {"display_name": MARKUP, "description": MARKUP}
    api.patch("/auth/me", display_name=MARKUP)
    api.patch("/v1/chains/project", **named)
    workspace = api.patch("/v1/workspaces/default", **named)["id"]
    api.post("/auth/api-keys", name=MARKUP)
    api.post("/v1/connectors", connector_key="bot", default_chain_key="project", identity=MARKUP)
    api.post("/v1/context-templates", name="brief", description=MARKUP)
    hook = {"url": f"{api.url}/unused", "events": ["thought.deleted"], "description": MARKUP}
    api.post("/v1/webhooks", **hook)
    labels = {"thought_type": MARKUP, "tags": [MARKUP], "concepts": [MARKUP]}
    thought = api.supersede(api.append("Plain", **at)["uuid"], MARKUP, **labels)["uuid"]
    for content in ("Plain", MARKUP):
        api.post("/v1/skills/upload", skill_id="how", content=content, name=MARKUP, **at)
    session = api.post("/v1/audit/session/start", task=MARKUP, **at)["session_id"]
    entry = memory.upsert(MARKUP, hint=MARKUP, status=MARKUP, characteristics=[MARKUP])
    memory.relate(entry, MARKUP, memory.upsert("Other"))
    event = memory.record(MARKUP, entry, summary=MARKUP, payload={MARKUP: MARKUP})["uuid"]
    conversation = api.post(f"{memory.project_path}/conversations", title=MARKUP)["uuid"]
    in_chain = [
        *"thoughts?all=1 associations?q=img activity tags skills skills?skill=how".split(),
        *"changelog changelog?generation=1 audit settings".split(),
        f"thoughts?q=img&thought={thought}",
        f"graph?entry={entry['uuid']}",
        f"events?event={event}",
        f"conversations?conversation={conversation}",
        f"audit?session={session}",
        f"agents?agent={quote(MARKUP)}",
    ]
    account = f"chains workspaces workspaces?id={workspace} connectors webhooks templates keys"
    return dict.fromkeys([*(f"chains/project/{p}" for p in in_chain), *account.split()], MARKUP) | {
        "chains/project/settings": "Public page",
        "chains/project/integrity": "This chain is intact.",
        "chains/project/connect": "claude mcp add",
        "profile": "OpenAI key",
    }


@pytest.mark.parametrize("look", LOOKS)
def test_it_shows_markup_as_text_fits_the_window_and_passes_axe(visit, api, memory, look):
    pages, user = pages_of_markup(api, memory), visit(**LOOKS[look])
    user.sign_in(api.token)
    faults = {}
    for path, text in pages.items():
        user.open(path)
        user.settle()
        user.page.get_by_role("main").get_by_text(text).filter(visible=True).first.wait_for()
        found = user.accessibility_faults()
        found += ["markup"] * user.page.locator("#injected, main img").count()
        found += ["too wide"] * user.page.evaluate(SCROLLS_SIDEWAYS)
        faults |= {path: found} if found else {}
    assert faults == {}


def test_the_menu_and_the_theme_work_on_a_phone(visit, api):
    user = visit(**LOOKS["dark phone"])
    user.sign_in(api.token)
    user.press("Menu")
    user.press("Switch theme")
    user.page.get_by_role("link", name="API keys").click()
    user.press("New key")
    assert user.accessibility_faults() == []
    user.page.reload()
    user.sees_heading("API keys")
    assert user.page.evaluate("getComputedStyle(document.body).colorScheme") == "light"


def test_files_come_under_a_strict_policy_and_are_not_sent_twice(server):
    for path in ("/", "/dashboard/main.js", "/dashboard/layout.worker.js"):
        first = httpx.get(server.url + path)
        policy = first.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy and "*" not in policy
        again = httpx.get(server.url + path, headers={"if-none-match": first.headers["etag"]})
        assert again.status_code == 304
    server.api().refused(404, "GET", "/dashboard/missing.js")
    server.api().refused(405, "POST", "/dashboard/main.js")


def test_the_demo_fills_a_new_chain_and_leaves_an_existing_one_alone(user, api, server):
    done = ianagents("demo", url=server.url, api_key=api.key)
    user.page.goto(done.stdout.split()[-1])
    user.sees("spring tides")
    user.open("chains/demo/graph")
    user.sees("18 nodes")
    assert api.verify("demo")["verified"]
    again = ianagents("demo", "project", url=server.url, api_key=api.key)
    assert again.returncode == 1 and "already a chain project" in again.stderr
    assert api.search() == []
