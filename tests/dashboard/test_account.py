import re
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.receiver import Receiver
from tests.support.servers import PASSWORD
from tests.support.teams import invitation


def test_the_first_starts_link_signs_the_owner_in_who_then_sets_a_password(server, visit):
    owner = visit()
    owner.page.goto(re.search(r"http\S+#token=\S+", server.output)[0])
    owner.follow("Set your email and a password")
    owner.page.go_back()
    assert owner.page.url == f"{server.url}/#/"
    owner.open("profile")
    owner.submit("Save profile", Email="me@example.com")
    owner.submit("Set password", New_password=PASSWORD)
    owner.submit("Save key", API_key="sk-mine")
    owner.sees("A key is stored")
    expect(owner.field("API key")).to_have_value("")
    owner.press("Sign out")
    assert owner.page.evaluate("localStorage.length") == 0
    owner.submit("Sign in", Email="me@example.com", Password="not the password")
    owner.sees("Wrong email or password.")
    owner.was_refused(401)
    assert owner.accessibility_faults() == []
    owner.submit("Sign in", Password=PASSWORD)
    owner.sees("No chains yet")


def test_the_owner_puts_a_workspace_on_a_plan_and_reads_the_admin_log(user, api, server):
    user.does_not_see("Admin log")
    user.sign_in(server.owner_key)
    user.open("plans")
    user.press("New plan")
    user.submit("Save plan", Name="trial", Thoughts_in_a_chain="20")
    user.field(f"Plan of default, of {api.email}").select_option("trial")
    user.sees("Plan changed")
    assert user.accessibility_faults() == []
    user.open("admin-log")
    user.sees("This log is intact.")
    user.sees("key created")
    assert user.accessibility_faults() == []

    api.append_all("One", "Two")
    user.sign_in(api.token)
    user.open("workspaces")
    user.follow("Default")
    user.sees("2 of 20")


def test_a_session_that_has_ended_returns_to_the_sign_in_page(user, api):
    api.patch("/auth/me", password="another password")
    user.page.reload()
    user.sees_heading("Sign in")
    user.page.reload()  # which ends the requests that have yet to be refused
    user.was_refused(401)


def test_an_api_key_is_shown_once_and_can_be_revoked(user, api):
    user.open("keys")
    user.press("New key")
    user.submit("Create key", Name="Laptop")
    laptop = api.using(user.secret())
    laptop.append("It works.")
    user.page.get_by_role("row", name="Laptop").get_by_role("button").click()
    user.submit("Revoke")
    user.does_not_see("Laptop")
    laptop.refused(401, "GET", "/v1/chains")


def test_someone_is_invited_given_a_tier_let_back_in_and_removed(user, visit, server):
    def through(link):
        person.page.goto(f"{server.url}/#{urlsplit(link).fragment}")

    person = visit()
    user.open("workspaces")
    user.follow("Default")
    user.press("Invite")
    user.submit("Make a link", Email="ana@example.com")
    through(user.secret())
    person.submit("Join", Your_name="Ana", Password=PASSWORD)
    person.follow("project")
    person.sees("New thought")

    user.page.reload()
    user.field("Tier of ana@example.com").select_option("viewer")
    user.sees("Tier changed")
    user.press("Reset password")
    through(user.secret())
    person.sees_heading("Choose a new password")
    assert "reset=" not in person.page.url
    person.submit("Set password", New_password="a new password")
    person.follow("project")
    person.sees("No thoughts yet")
    person.does_not_see("New thought")
    person.does_not_see("Changelog")
    person.open("chains/project/changelog")
    person.sees("This page is not open to you")

    person.page.context.close()
    user.press("Remove")
    user.submit("Remove")
    user.does_not_see("ana@example.com")


def test_a_second_workspace_with_a_chain_of_the_same_name_is_kept_apart(user, server, api):
    api.append("Mine")
    with server.register() as other:
        other.append("Theirs")
        user.page.goto(f"{server.url}/#invitation={invitation(other, email=api.email)['token']}")
    user.submit("Join")
    links = user.page.get_by_role("main").get_by_role("link", name="project")
    expect(links).to_have_count(2)
    seen = set()
    for place in range(2):
        links.nth(place).click()
        seen.add(user.page.locator(".row p").inner_text())
        user.page.go_back()
    assert seen == {"Mine", "Theirs"}


def test_a_link_may_name_the_workspace_where_it_need_not(user, api):
    api.append("Mine")
    user.open(f"chains/{api.get('/v1/chains/project')['workspace_id']}%2Fproject")
    user.sees("Mine")


def test_a_connector_gives_an_address_that_works(user, api):
    user.open("connectors")
    user.press("New connector")
    user.submit("Create connector", Key="bot", Identity="You are kind.")
    bot = api.using(re.search(r"iak_\w+", user.secret())[0])
    assert bot.post("/v1/thoughts", content="Hello")["chain_key"] == "project"
    user.press("Delete")
    user.submit("Delete")
    user.sees("No connectors yet")


def test_a_webhooks_deliveries_are_listed_and_can_be_sent_again(user, api):
    with Receiver() as receiver:
        user.open("webhooks")
        user.press("New webhook")
        user.submit("Create webhook", Address=receiver.url)
        assert user.secret().startswith("whsec_")
        api.append("Announced")
        receiver.messages(1)
        user.follow(receiver.url)
        user.press("Send again")
        receiver.messages(2)
        assert user.accessibility_faults() == []


def test_a_template_is_saved_and_previewed(user, api):
    api.append_all({"content": "Use Postgres", "thought_type": "Decision"}, "It is raining")
    user.open("templates")
    user.press("New template")
    user.submit("Save template", Name="standup", Types="Decision", Most_tokens="500")
    user.press("New template")
    user.submit("Save template", Name="standup")
    user.sees("That name is taken.")
    user.press("Cancel")
    user.press("Preview")
    user.sees("Use Postgres")
    user.does_not_see("raining")
