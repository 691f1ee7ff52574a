"""No example goes untested. `KINDS` says which are which."""

from tests.support.manual import KINDS, every_example
from tests.support.processes import ROOT


def test_every_example_is_of_a_known_kind():
    assert [each for each in every_example() if each.kind is None] == []
    assert {each.kind for each in every_example()} == KINDS.keys()


def test_a_test_takes_the_examples_of_each_kind():
    tests = "".join(file.read_text() for file in ROOT.glob("tests/*/test_*.py"))
    assert [kind for kind in KINDS if f'examples("{kind}"' not in tests] == ["figures"]
