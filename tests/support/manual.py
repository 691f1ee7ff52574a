"""The examples in the documentation."""

import re

from tests.support.processes import ROOT


def blocks(page, language):
    """`page` is relative to the docs folder."""
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
