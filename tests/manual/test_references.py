"""The manual's links lead somewhere, and its table of errors is whole."""

import re

from tests.support.manual import pages
from tests.support.processes import ROOT

LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")
CODE = re.compile(r'\b(?:code|BAD_LESSON) ?= ?"(\w+)"')


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_every_link_leads_to_a_file_and_its_heading():
    links = [(page, *link) for page in pages() for link in LINK.findall(page.read_text())]
    known = {page: anchors(page) for page in pages()}
    broken = []
    for page, path, anchor in links:
        target = (page.parent / path).resolve() if path else page
        if not target.exists() or (anchor and anchor not in known[target]):
            broken.append((page.name, path, anchor))
    assert links and broken == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / path for path, _ in LINK.findall((ROOT / "README.md").read_text())}
    assert set(ROOT.glob("docs/*.md")) - linked == set()


def test_every_error_code_is_explained():
    files = (file for folder in ("libs", "services") for file in (ROOT / folder).rglob("*.py"))
    codes = {code for file in files for code in CODE.findall(file.read_text())}
    explained = set(re.findall(r"`(\w+)`", (ROOT / "docs/errors.md").read_text()))
    assert "not_found" in codes and codes - explained == set()
