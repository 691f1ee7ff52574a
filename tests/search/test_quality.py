"""Recall's quality through HTTP, with default settings. The mode makes no difference to it."""

import json

import pytest

from benchmarks.recall_quality import (
    NO_ANSWER,
    locomo_file,
    recall_by_kind,
    save_locomo,
    save_project_notes,
)
from tests.support.processes import missing

pytestmark = pytest.mark.parametrize("semantic_server", ["embedded"], indirect=True)


def test_beats_keywords_and_vectors_on_project_notes(semantic_api):
    questions = save_project_notes(semantic_api)
    ours = recall_by_kind(semantic_api, questions, "recall", 3)
    for method in ["keywords", "vectors"]:
        theirs = recall_by_kind(semantic_api, questions, method, 3)
        assert ours["answerable"] > theirs["answerable"] + 10
        assert ours[NO_ANSWER] > theirs[NO_ANSWER] + 30


def test_finds_the_evidence_in_a_locomo_conversation(semantic_api, tmp_path):
    """The first one only, for speed. The benchmark takes them all."""
    source = locomo_file() or missing("IANAGENTS_TEST_DATA names no folder with LoCoMo")
    (tmp_path / "one.json").write_text(json.dumps(json.loads(source.read_bytes())[:1]))
    questions = save_locomo(semantic_api, tmp_path / "one.json")
    assert recall_by_kind(semantic_api, questions, "recall", 10)["answerable"] >= 84
