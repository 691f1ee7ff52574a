from base64 import b64encode
from hashlib import sha256
from html.parser import HTMLParser
from urllib.parse import urlsplit

import pytest

from tests.support.api import CHAIN

PAGE = f"/v1/chains/{CHAIN}/page"
MARKUP = "</bdi></title><script>alert(1)</script><img src=x onerror='y'>{{ 7 * 7 }} &amp;"


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def visit(server):
    with server.api() as anonymous:
        yield lambda url, **query: anonymous.send("GET", urlsplit(url).path, **query)


def test_a_page_is_off_until_turned_on_and_can_be_revoked(api, visit):
    api.append("First")
    assert api.get(PAGE) == {"chain_key": CHAIN, "enabled": False, "url": None}
    assert visit(f"/memory/{CHAIN}.html").status_code == 404

    url = api.post(PAGE)["url"]
    assert CHAIN not in url and api.post(PAGE)["url"] == api.get(PAGE)["url"] == url
    api.append("Second")
    assert "First" in visit(url).text and "Second" in visit(url).text

    rotated = api.post(PAGE, rotate=True)["url"]
    assert (visit(url).status_code, visit(rotated).status_code) == (404, 200)
    api.delete(PAGE)
    assert api.post(PAGE)["url"] != rotated and visit(rotated).status_code == 404


def test_a_page_shows_only_what_is_live_and_no_peers(api, visit):
    old, gone, _ = api.append_all("Outdated", "Regretted", {"content": "Hush", "tags": ["peer:a"]})
    api.supersede(old["uuid"], "Current")
    url = api.post(PAGE)["url"]
    assert "Regretted" in visit(url).text
    api.patch(f"/v1/chains/{CHAIN}/access", access_mode="admin")
    api.delete(f"/v1/thoughts/{gone['uuid']}")
    html = visit(url, peer_id="a").text
    assert "Current" in html and "1 of 1 thoughts" in html
    assert not any(word in html for word in ("Outdated", "Regretted", "Hush", "peer:a"))


def test_stored_text_stays_text(api, visit):
    api.append(MARKUP, agent_id=MARKUP, thought_type=MARKUP, tags=[MARKUP])
    api.patch(f"/v1/chains/{CHAIN}", display_name=MARKUP)
    response = visit(api.post(PAGE)["url"])
    page = Parsed(response.text)
    assert not {"script", "img"} & set(page.tags) and page.tags.count("article") == 1
    assert MARKUP in page.texts
    style = next(text for text in page.texts if text.startswith(":root"))
    policy = response.headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; ") and "unsafe" not in policy
    assert b64encode(sha256(style.encode()).digest()).decode() in policy
    assert response.headers["cache-control"] == "no-store"
    assert response.headers["referrer-policy"] == "no-referrer"


def test_a_long_chain_has_older_pages(api, visit):
    api.append_all(*(f"Note {n}" for n in range(101)))
    url = api.post(PAGE)["url"]
    assert 'href="?offset=100"' in visit(url).text
    assert "Note 0" in Parsed(visit(url, offset=100).text).texts
    assert visit(url, offset="x").status_code == 422


def test_the_address_is_not_stored_and_ends_with_its_publishers_membership(server, api, visit):
    api.append("First")
    url = api.post(PAGE)["url"]
    token = url.rpartition("/")[2].removesuffix(".html")
    assert token not in str(server.sql("SELECT * FROM memory_pages")) + server.output
    server.sql("DELETE FROM members WHERE user_id = $1", api.user["id"])
    assert visit(url).status_code == 404
