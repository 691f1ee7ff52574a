import re

from ian_memory.catalogue import OPERATIONS
from sdks.generator import files, files_on_disk


def test_the_generated_code_is_current():
    on_disk = {path: path.read_text(encoding="utf-8") for path in files_on_disk()}
    wanted = files()
    stale = [path.name for path in on_disk | wanted if on_disk.get(path) != wanted.get(path)]
    assert not stale, "Run `python -m sdks.generator`."


def test_both_clients_have_every_route():
    declared = {f"{each.method} {each.path}" for each in OPERATIONS}
    for suffix in (".py", ".ts"):
        code = "".join(path.read_text() for path in files_on_disk() if path.suffix == suffix)
        assert set(re.findall(r"""["']([A-Z]+ /\S*?)["']""", code)) == declared
