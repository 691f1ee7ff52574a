import re
import threading

from playwright.sync_api import expect

from tests.conversations.test_conversations import ALICE, entry, lesson
from tests.support.processes import eventually
from tests.support.project import Memory

HAS_INK = """() => {
    const context = new OffscreenCanvas(200, 200).getContext("2d");
    context.drawImage(document.querySelector("canvas"), 0, 0, 200, 200);
    return context.getImageData(0, 0, 200, 200).data.some(Boolean);
}"""


def test_the_graph_flies_to_an_entry_that_is_then_edited_related_and_seen_in_the_past(user, memory):
    alice = memory.upsert("Alice", hint="Draws", characteristics=["tall, dark"])
    memory.upsert("Bob")
    user.open("chains/project/graph")
    user.sees("2 nodes, 0 edges")
    user.field("Find an entry").fill("ali")
    user.follow("Alice")
    user.press("Edit")
    user.submit("Save entry", Hint="Paints")
    user.press("Relate")
    user.submit("Relate", Is_the="mentor of", Other_entry="bob")
    user.sees("2 nodes, 1 edge")
    assert memory.links() == {("Alice", "mentor of", "Bob")}
    user.press("New entry")
    user.submit("Save entry", Name="Alice", Status="away")
    kept = memory.read(alice)
    assert (kept["hint"], kept["characteristics"]) == ("Paints", ["tall, dark"])

    user.field("Generation").fill("1")
    user.sees("1 node, 0 edges")
    user.sees("Draws")
    user.press("Close panel")
    user.does_not_see("Draws")
    user.page.get_by_role("application").click()
    user.sees("Draws")
    user.press("Live")
    user.sees("Paints")


def test_the_graph_grows_toward_a_pan(user, memory):
    names = [f"Place {number}" for number in range(200)]
    memory.post("/batch", entries=[{"name": name, "type": "place"} for name in names])
    user.open("chains/project/graph")
    user.sees("150 nodes")
    user.page.get_by_role("application").drag_to(user.field("Find an entry"))
    user.sees("200 nodes")
    eventually(lambda: user.page.evaluate(HAS_INK))


def test_an_entry_brings_those_that_are_alike_in_meaning(visit, semantic_embedded):
    with semantic_embedded.register() as api:
        memory = Memory.create(api)
        piano = memory.upsert("Grand piano", "thing", hint="A musical instrument with keys")
        memory.upsert("Harpsichord", "thing", hint="An old musical instrument with a keyboard")
        api.wait_for_workers()
    user = visit(semantic_embedded.url)
    user.sign_in(api.token)
    user.open(f"chains/project/graph?entry={piano['uuid']}")
    user.sees("2 nodes, 1 edge")


def test_an_event_links_to_a_ghost_whose_changes_are_compared(user, memory):
    alice = memory.upsert("Alice", hint="Leads design")
    memory.upsert("Alice", hint="Leads research")
    memory.record("move", alice, summary="Alice changed teams", payload={"new_team": "Labs"})
    user.open(f"chains/project/graph?entry={alice['uuid']}")
    user.press("Forget")
    user.submit("Forget")
    user.open("chains/project/events")
    user.follow("Alice changed teams")
    user.sees('"new_team": "Labs"')
    user.page.get_by_role("link", name="Forgotten", exact=True).click()
    user.sees("1 node")
    user.follow("See its changes")
    user.follow("Generation 2")
    expect(user.page.locator("del")).to_have_text("design")
    expect(user.page.locator("ins")).to_have_text("research")
    user.was_refused(404)


def test_a_conversation_streams_its_statuses_and_learns_only_with_full_memory(user, memory, model):
    def once_seen(_):
        seen.wait(30)
        return lesson(entries=[entry(ALICE, hint="A pilot")])

    seen = threading.Event()
    model.reset()
    model.says(once_seen)
    model.says("Noted.")
    user.open("chains/project/conversations")
    user.press("New conversation")
    user.submit("Start", Title="Crew")
    user.sees_heading("Crew")
    user.submit("Send", Message="Alice is a pilot")
    user.sees("Actively learning…")
    seen.set()
    user.sees("Learned in generation 1")
    expect(user.page.get_by_text("Noted.")).to_have_count(1)

    user.field("Project memory").select_option("read_only")
    user.sees("Saved")
    model.says("If you say so.")
    user.submit("Send", Message="Bob is a cook")
    user.sees("If you say so.")
    assert memory.names() == ["Alice"]


def test_a_question_is_answered_and_is_not_lost_when_the_model_fails(user, memory, model):
    memory.upsert("Alice", hint="A pilot")
    model.reset()
    model.fails(500)
    model.says("She flies.")
    user.open("chains/project/conversations")
    user.submit("Send", Message="Who is Alice?")
    expect(user.page.get_by_role("alert")).to_have_text(re.compile("model", re.I))
    expect(user.field("Message")).to_have_value("Who is Alice?")
    user.press("Send")
    user.sees("She flies.")
    assert "A pilot" in model.requests[-1].prompt
