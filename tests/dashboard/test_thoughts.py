from playwright.sync_api import expect


def contents(user):
    return user.page.locator("a.row > p")


def test_the_feed_is_live_and_can_be_recalled_searched_and_filtered(user, api):
    user.follow("project")
    user.sees("No thoughts yet")
    api.append_all({"content": "We chose Postgres", "thought_type": "Decision"}, "Postgres is old")
    expect(contents(user)).to_have_text(["Postgres is old", "We chose Postgres"])
    user.page.keyboard.press("/")
    user.page.keyboard.type("old postgres")
    user.sees("Matched “old”, “postgres”")
    user.press("All words")
    expect(contents(user)).to_have_text(["Postgres is old"])
    user.field("Ask or search").fill("")
    user.press("Filters")
    user.field("Filter by type").select_option("Decision")
    expect(contents(user)).to_have_text(["We chose Postgres"])
    user.page.reload()
    expect(contents(user)).to_have_text(["We chose Postgres"])


def test_the_feed_opens_without_a_search_and_pages_back(user, api):
    api.append_all(*(f"Note {number}" for number in range(52)))
    with user.page.expect_request("**/v1/thoughts/**") as first:
        user.follow("project")
    assert "/thoughts/latest?" in first.value.url
    expect(contents(user)).to_have_text([f"Note {number}" for number in range(51, 1, -1)])
    user.press("Older")
    expect(contents(user)).to_have_text(["Note 1", "Note 0"])
    user.press("Newest")
    user.sees("Note 51")


def test_a_thought_is_written_corrected_pinned_expired_archived_and_erased(user, api):
    user.follow("project")
    user.press("New thought")
    user.submit("Save thought", Thought="Use React", Tags="ui, web", **{"Importance, 0 to 1": "7"})
    expect(user.page.get_by_role("alert")).to_contain_text("importance")
    user.was_refused(422)
    user.submit("Save thought", **{"Importance, 0 to 1": "0.7"})
    user.follow("Use React")
    user.press("Supersede")
    user.submit("Save thought", Thought="Use Preact")
    expect(user.page.locator("ins")).to_have_text("Preact")
    user.press("Pin")
    user.submit("Pin", Reason="Asked often")
    user.press("Unpin")
    user.sees("Unpinned")
    user.press("Set an expiry")
    user.submit("Set expiry", Days_from_now="3")
    user.sees("expires in 3d")
    user.press("Archive")
    user.sees("Unarchive")
    old, new = api.everything()
    assert old["superseded_by"] == new["uuid"]
    assert (new["tags"], new["importance"], new["archived"]) == (["ui", "web"], 0.7, True)
    user.press("Erase")
    user.submit("Erase for good")
    user.does_not_see("Use Preact")
    assert api.verify()["erased"] == 1


def test_the_keyboard_reaches_a_thought_from_anywhere(user, api):
    api.append_all("First", "Second")
    keys, panel = user.page.keyboard, user.page.get_by_role("complementary")
    keys.press("Control+k")
    user.field("A page, a chain or a question").fill("project")
    keys.press("Enter")
    user.sees("Second")
    keys.press("j")
    keys.press("Enter")
    expect(panel).to_contain_text("Second")
    keys.press("j")
    expect(panel).to_contain_text("First")
    keys.press("Escape")
    expect(panel).to_have_count(0)
    keys.press("n")
    expect(user.field("Thought")).to_be_focused()


def test_a_context_activates_associates_without_strengthening_them(user, api):
    api.append("A storm is coming", concepts=["weather"])
    api.append("Close the shutters", concepts=["weather"])
    api.wait_for_workers()
    size = api.get("/v1/chains/project/status")["size"]
    user.open("chains/project/associations")
    user.sees("2 nodes, 1 edge")
    user.field("Type a context").fill("storm")
    user.follow("Close the shutters")
    user.sees("Check proof")
    api.wait_for_workers()
    assert api.get("/v1/chains/project/status")["size"] == size
