import re
from typing import get_origin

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


def test_every_page_says_how_far_it_reaches():
    """The clients step by a page's `limit`, or else by the length of its one list."""
    for operation in OPERATIONS:
        if "offset" in operation.input.model_fields:
            fields = operation.outputs[0].model_fields
            lists = [each for each in fields.values() if get_origin(each.annotation) is list]
            assert len(lists) == 1 or (lists and "limit" in fields), operation.name
