"""This server beside MentisDB, mem0 and Hindsight, with the same client, data and durability.

`benchmarks/peers/install` installs them. Every write is flushed to disk before its reply.
"""

import time
import traceback

from benchmarks.peers import chart
from benchmarks.peers.hindsight import Hindsight
from benchmarks.peers.mem0_library import Mem0
from benchmarks.peers.mentisdb import MentisDb, MentisDbWithoutVectors
from benchmarks.peers.ours import Ours
from benchmarks.peers.trial import ROWS, Trial
from benchmarks.timing import figure, table
from tests.support.processes import ROOT

PEERS = {
    "ianagents": Ours,
    "mentisdb": MentisDb,
    "mentisdb-off": MentisDbWithoutVectors,
    "mem0": Mem0,
    "hindsight": Hindsight,
}


async def run(bench):
    results, notes = {}, []
    for kind in map(PEERS.get, bench.options.peer or PEERS):
        if not kind.program.exists():
            notes.append(f"{kind.name} is not installed. Run benchmarks/peers/install.")
            continue
        began, figures = time.monotonic(), results.setdefault(kind.name, {})
        notes.append(f"{kind.name}: {' '.join(kind.__doc__.split())}")
        peer = kind(bench)
        try:
            with peer:
                async for row, value in Trial(peer, bench):
                    figures[row] = value
                    print(f"{time.monotonic() - began:4.0f} s  {kind.name}, {row}: {figure(value)}")
        except Exception as error:
            traceback.print_exc()
            print(peer.process.output[-4000:] if peer.process else "")
            notes.append(f"{kind.name} failed before it was measured in full: {error!s:.200}")
    table("", results, {row: [each.get(row) for each in results.values()] for row in ROWS})
    print(f"\nLoCoMo: {bench.options.questions} questions, drawn by the seed, the same for all.")
    print("Memory counts shared pages once. An empty cell was not measured.\n")
    print(*(f"- {note}" for note in notes), sep="\n")
    if results.keys() > {Ours.name}:
        (ROOT / "docs/peers.svg").write_text(chart.svg(results, Ours.name))
        print("\nThe chart is docs/peers.svg.")
