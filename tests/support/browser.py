"""Chromium, and a person at the dashboard."""

import shutil
from contextlib import contextmanager
from functools import cache

from playwright.sync_api import expect, sync_playwright

from tests.support.processes import ROOT, missing

AXE = ROOT / "dashboard/node_modules/axe-core/axe.min.js"
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
_RUN_AXE = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(({impact}) => ["serious", "critical"].includes(impact))
    .map(({id, nodes}) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)"""
_SIGN_OUT = """dispatchEvent(new StorageEvent("storage", {key: "ianagents.token"}))"""


@contextmanager
def chromium():
    program = shutil.which("chromium") or missing("Put chromium on PATH: .ci/install-chromium.")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        yield browser
        browser.close()


@cache
def _axe():
    if not AXE.exists():
        missing("The accessibility checks need axe: .ci/install-dashboard.")
    return AXE.read_text()


class Visitor:
    """Acts within the open dialog, if there is one. `errors` gathers what the console reports."""

    def __init__(self, browser, url, **options):
        self.url, self.errors = url, []
        defaults = {"viewport": {"width": 1360, "height": 860}, "reduced_motion": "reduce"}
        self.page = browser.new_context(**defaults | options).new_page()
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda said: said.type == "error" and self.errors.append(said.text))
        self.page.on("request", self._require_our_host)

    def _require_our_host(self, request):
        if not request.url.startswith(self.url + "/"):
            self.errors.append(f"Asked another host for {request.url}")

    def sign_in(self, token):
        self.page.goto(f"{self.url}/#token={token}")
        self.sees_heading("Chains")

    def leave(self):
        """Signs out as another tab would, whatever is open in this one."""
        self.page.unroute_all()
        self.page.evaluate(_SIGN_OUT)
        self.sees_heading("Sign in")

    def open(self, path):
        self.page.goto(f"{self.url}/#/{path}")
        # A change of fragment is handled a moment later, and until then the old page shows.
        self.page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")

    @property
    def front(self):
        return self.page.locator("dialog, body:not(:has(dialog))")

    def press(self, name):
        self.front.get_by_role("button", name=name, exact=True).click()

    def follow(self, text):
        self.page.get_by_role("main").get_by_role("link").filter(has_text=text).first.click()

    def field(self, label):
        """Only a control: until a dialog opens, a panel with the same label may be in front."""
        controls = self.page.locator("input, textarea, select")
        return self.front.get_by_label(label, exact=True).and_(controls)

    def submit(self, button, **fields):
        """Fills in fields by their labels, and waits for the form to be taken."""
        for label, value in fields.items():
            self.field(label.replace("_", " ")).fill(value)
        self.press(button)
        expect(self.page.locator("[type=submit][aria-busy=true]")).to_have_count(0)

    def secret(self):
        """Reads what a dialog shows only once, and closes it."""
        text = self.page.locator("dialog pre").inner_text()
        self.press("Done")
        return text

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def does_not_see(self, text):
        expect(self.page.get_by_text(text)).to_have_count(0)

    def sees_heading(self, name):
        expect(self.page.get_by_role("heading", name=name, exact=True).first).to_be_visible()

    def was_refused(self, status):
        """The browser logs every refusal as an error. This excuses those that were meant."""
        others = [each for each in self.errors if f"status of {status}" not in each]
        assert others != self.errors
        self.errors[:] = others

    def settle(self):
        expect(self.page.locator(".skeleton")).to_have_count(0)

    def accessibility_faults(self):
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(_axe())
        return self.page.evaluate(_RUN_AXE)
