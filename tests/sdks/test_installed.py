"""The clients as users get them: built, installed on their own, and run as the docs show."""

import json
import sys

from pydantic.alias_generators import to_camel

from ianagents.proofs import Tree, leaf_hash
from tests.proofs.test_dishonest_signer import OTHER, SIGNER, signed
from tests.support.api import CHAIN
from tests.support.browser import chromium
from tests.support.manual import examples
from tests.support.processes import ROOT
from tests.support.relay import Relay

ALONE = {"index": 0, "proof": []}
EXTRACTED = {"thought_type": "Decision", "content": "Use Vue.", "tags": [], "importance": 0.5}


def with_key(api, blocks):
    return [block.replace("iak_your_key", api.key) for block in blocks]


def test_the_python_examples(run, installed_python, full_api, llm, tmp_path):
    full_api.append("Keep this.", chain_key="old-project", thought_type="Constraint")
    llm.says({"thoughts": [EXTRACTED]})
    blocks = with_key(full_api, examples("python client"))
    with_extras = [each for each in blocks if "integrations" in each]
    alone = "\n".join(each for each in blocks if each not in with_extras)

    output = run(installed_python, "-c", alone, api=full_api, cwd=tmp_path)
    assert output.startswith("Using React 18\nchain_not_found ['my-project'")
    assert output.endswith("Deploys need two approvals.\nWe use Postgres 18.\n")
    assert "2 Use Vue." in output and full_api.search(chain_key="new-project") == ["Keep this."]

    output = run(sys.executable, "-c", "\n".join(["import asyncio", *with_extras]), api=full_api)
    assert "Ana is vegetarian." in output and "I live in Porto." in output


def test_importing_the_client_loads_nothing_heavy(run, installed_python):
    code = "import sys; from ianagents import IanClient; print(*sys.modules)"
    loaded = set(run(installed_python, "-c", code).split())
    assert "ianagents.client" in loaded
    assert not loaded & {"httpx", "asyncio", "nacl", "ianagents.types"}


def test_the_python_types_describe_both_clients(run, installed_python, tmp_path):
    program = """
from typing import assert_type
from ianagents import AsyncIanClient, IanClient, Pin, types

async def use(client: IanClient, other: AsyncIanClient) -> None:
    assert_type(client.head("chain")["content"], str)
    assert_type(await other.search("chain", limit=1), types.Found)
    assert_type(await other.pin_checkpoint("chain"), Pin)
    assert_type(next(client.pages(client.traverse, "chain")), types.Chunk)
    client.append("chain", "Text", "agent", tags="one")  # type: ignore[arg-type]
    client.search("chain", rank_by="luck")  # type: ignore[arg-type]
"""
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", installed_python]
    run(*mypy, "-c", program, cwd=tmp_path)
    run(installed_python, "-c", program)


def test_the_typescript_examples(run, node_project, full_api):
    programs = {"manual.ts": "docs/sdks.md", "readme.ts": "sdks/typescript/README.md"}
    for name, page in programs.items():
        (node_project / name).write_text(
            "\n".join(with_key(full_api, examples("typescript client", page)))
        )
    tsc = ROOT / "sdks/typescript/node_modules/.bin/tsc"
    run(
        tsc, "--noEmit", "--strict", "--module", "nodenext", *programs, "types.ts", cwd=node_project
    )
    manual, readme = (run("node", name, api=full_api, cwd=node_project) for name in programs)
    assert manual.startswith("1 Using React 18\n") and manual.endswith("expire in a week.\n")
    assert readme == "We use Postgres 18.\n"


def test_the_typescript_client(run, node_project, full_api, llm):
    llm.says("Nobody\u2028mentors\n\nBob é.")
    llm.refuses("No.")
    with Relay(full_api.url) as relay:
        relayed = full_api.using(full_api.key)
        relayed.url = relay.url
        run("node", "client.test.js", api=relayed, cwd=node_project)


def test_typescript_accepts_the_proofs_of_every_small_tree_and_no_altered_one(run, node_project):
    tree, leaves = Tree(), [leaf_hash(bytes([number])) for number in range(13)]
    for leaf in leaves:
        tree.append(leaf)
    cases = [
        {
            "index": index,
            "size": size,
            "leaf": leaves[index],
            "oldRoot": tree.root(index + 1),
            "root": tree.root(size),
            "inclusion": tree.inclusion(index, size),
            "consistency": tree.consistency(index + 1, size),
        }
        for size in range(1, len(leaves) + 1)
        for index in range(size)
    ]
    run("node", "merkle.test.js", input=json.dumps(cases, default=bytes.hex), cwd=node_project)


def test_typescript_refuses_a_signed_thought_that_contradicts_itself(run, node_project):
    def proof(**changes):
        event, ending = signed(**changes)
        return {to_camel(name): each for name, each in event.items()} | ending | ALONE

    lies = [
        *(proof(**{name: OTHER}) for name in ("content_hash", "prev_hash", "chain_hash")),
        *(proof(payload=payload) for payload in (b'{"content":"pay 500"}', b"")),
        proof(position=7),
        proof(content_hash=OTHER) | {"payload": None},
    ]
    given = {"vkey": SIGNER.vkey, "honest": [proof(), proof() | {"payload": None}], "lies": lies}
    run("node", "dishonest.test.js", input=json.dumps(given), cwd=node_project)


def test_a_browser_saves_a_signed_thought_and_checks_its_proof(node_project, api, relay):
    built = node_project / "node_modules/ianagents/dist"
    relay.pages["/"] = "text/html", b"<!doctype html>"
    for file in built.rglob("*.js"):
        relay.pages[f"/sdk/{file.relative_to(built)}"] = "text/javascript", file.read_bytes()
    with chromium() as browser:
        page = browser.new_page()
        page.goto(relay.url)
        seen = page.evaluate((node_project / "browser.js").read_text(), [api.key, CHAIN])
    assert seen == {"proved": "From a browser", "forged": "ProofError", "exported": True}
    assert api.everything()[0]["signature_verified"]
