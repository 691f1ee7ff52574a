import runpy
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "docs" / "reference.py"


def test_the_references_are_current():
    pages = runpy.run_path(str(SCRIPT))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert not stale, "Run .venv/bin/python docs/reference.py"
