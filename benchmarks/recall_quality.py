"""How often recall finds the right thoughts, beside keywords alone and vectors alone.

LoCoMo (Maharana et al., ACL 2024; CC BY-NC 4.0) is read from locomo*.json in IANAGENTS_TEST_DATA.
"""

import json
import os
import re
import statistics
import tomllib
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tests.support.processes import eventually

METHODS = {
    "keywords": ("/v1/thoughts/search", "text", {"rank_by": "relevance"}),
    "vectors": ("/v1/thoughts/semantic", "query", {}),
    "recall": ("/v1/recall", "query", {}),
    "recall, reranked": ("/v1/recall", "query", {"rerank": True}),
}
NO_ANSWER = "no answer"
_LOCOMO_KINDS = {1: "several hops", 2: "time", 3: "inference", 4: "one hop"}


class Question(NamedTuple):
    chain_key: str
    kind: str
    text: str
    answers: set[str]


async def run(bench):
    with bench.embedded(embedding_model="") as server, server.owner() as api:
        _report("Project notes, recall@3", api, save_project_notes(api), 3)
        if path := locomo_file():
            _report(f"{path.name}, recall@10", api, save_locomo(api, path), 10)
        else:
            print("LoCoMo was not measured: IANAGENTS_TEST_DATA names no folder that has it.")


def locomo_file():
    folder = os.environ.get("IANAGENTS_TEST_DATA")
    return folder and min(Path(folder).glob("locomo*.json"), default=None)


def save_project_notes(api):
    data = tomllib.loads(Path(__file__).with_name("project_notes.toml").read_text("utf-8"))
    uuids = {}
    for key, day, agent_id, thought_type, content, *supersedes in data["notes"]:
        fields = {"agent_id": agent_id, "thought_type": thought_type, "occurred_at": day}
        if supersedes:
            uuids[key] = api.supersede(uuids[supersedes[0]], content, **fields)["uuid"]
        else:
            uuids[key] = api.append(content, chain_key="notes", **fields)["uuid"]
    _wait_for_vectors(api, "notes")
    return [
        Question("notes", kind, text, {uuids[key] for key in keys})
        for kind, text, *keys in data["questions"]
    ]


def save_locomo(api, path):
    """A chain for each conversation, and a thought for each turn."""
    questions = []
    for sample in json.loads(path.read_bytes()):
        chain_key, turns = sample["sample_id"], dict(_turns(sample["conversation"]))
        saved = api.append_all(*turns.values(), chain_key=chain_key)
        uuids = {turn: each["uuid"] for turn, each in zip(turns, saved, strict=True)}
        _wait_for_vectors(api, chain_key)
        questions += [
            Question(chain_key, _LOCOMO_KINDS[qa["category"]], qa["question"], answers)
            for qa in sample["qa"]
            if qa["category"] in _LOCOMO_KINDS
            and (answers := {uuids[turn] for turn in _evidence(qa) if turn in uuids})
        ]
    return questions


def recall_by_kind(api, questions, method, limit):
    """The mean percentage of answers found. With no answer, only an empty reply is right."""
    path, field, options = METHODS[method]
    shares = defaultdict(list)
    for chain_key, kind, text, answers in questions:
        reply = api.post(path, chain_key=chain_key, limit=limit, **{field: text}, **options)
        assert not reply.get("notice"), reply["notice"]
        found = {thought["uuid"] for thought in reply["thoughts"]}
        shares[kind].append(len(found & answers) / len(answers) if answers else not found)
    shares["answerable"] = [each for kind in shares.keys() - {NO_ANSWER} for each in shares[kind]]
    return {kind: 100 * statistics.mean(each) for kind, each in shares.items()}


def _evidence(qa):
    return re.findall(r"D\d+:\d+", " ".join(qa["evidence"]))


def _turns(conversation):
    for session, turns in conversation.items():
        for turn in turns if isinstance(turns, list) else ():
            held = conversation[f"{session}_date_time"] + " +0000"
            image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            thought = {
                "content": f"{turn['speaker']}: {turn['text']}{image}",
                "agent_id": turn["speaker"],
                "session_id": session,
                "occurred_at": datetime.strptime(held, "%I:%M %p on %d %B, %Y %z").isoformat(),
            }
            yield turn["dia_id"], thought


def _wait_for_vectors(api, chain_key):
    eventually(lambda: not api.get(f"/v1/chains/{chain_key}/status")["lag"]["embedder"], 900)


def _report(title, api, questions, limit):
    first = {"chain_key": questions[0].chain_key, "query": questions[0].text, "rerank": True}
    eventually(lambda: not api.post("/v1/recall", **first)["notice"], 900)
    for number, method in enumerate(METHODS):
        by_kind = recall_by_kind(api, questions, method, limit)
        if number == 0:
            print(f"\n| {title:<28} |", *(f"{kind:>12} |" for kind in by_kind))
            print(f"|{'-' * 30}|{('-' * 13 + ':|') * len(by_kind)}")
        print(f"| {method:<28} |", *(f"{each:>12.1f} |" for each in by_kind.values()), flush=True)
