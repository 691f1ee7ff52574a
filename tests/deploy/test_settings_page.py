import re
import tomllib

from ian_server.doctor.configuration import every_settings_class
from tests.support.processes import ROOT


def test_the_page_lists_every_setting_and_no_other():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    files = [file for package in packages for file in (ROOT / package).rglob("*.py")]
    source = "".join(file.read_text() for file in (*files, ROOT / "hatch_build.py"))
    named = set(re.findall(r"IANAGENTS_([A-Z_]*[A-Z])\b", source))
    declared = {name.upper() for each in every_settings_class() for name in each.model_fields}

    first_cells = re.findall(r"^\|([^|]*)", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", "".join(first_cells))) == named | declared
