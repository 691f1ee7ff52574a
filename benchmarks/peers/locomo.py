"""A seeded sample of LoCoMo's questions, whose answers are known by their text."""

import json
import random

from benchmarks.recall_quality import _LOCOMO_KINDS, Question, _evidence, _turns


def sample(path, count, seed):
    """The turns of each conversation that is asked about, and the questions."""
    chains, questions = {}, []
    for number, each in enumerate(json.loads(path.read_bytes())):
        chain, turns = f"locomo{number}", dict(_turns(each["conversation"]))
        for turn in turns.values():
            turn["content"] = " ".join(turn["content"].split())
        chains[chain] = list(turns.values())
        questions += [
            Question(chain, _LOCOMO_KINDS[qa["category"]], qa["question"], answers)
            for qa in each["qa"]
            if qa["category"] in _LOCOMO_KINDS
            and (answers := {turns[turn]["content"] for turn in _evidence(qa) if turn in turns})
        ]
    questions = random.Random(seed).sample(questions, min(count, len(questions)))
    return {each.chain_key: chains[each.chain_key] for each in questions}, questions
