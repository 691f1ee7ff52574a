"""Runs the benchmarks named, or all. Each is a module here with `async def run(bench)`."""

import argparse
import importlib
import random
import shutil
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import uvloop

from benchmarks import vectors
from benchmarks.corpus import Corpus
from benchmarks.peers import PEERS
from tests.support.api import CHAIN
from tests.support.programs import outside_programs
from tests.support.servers import Cluster, Embedded

# The test servers turn embedding off. Benchmarks run as users do.
DEFAULTS = {"embedding_model": ""}


@dataclass
class Bench:
    corpus: Corpus
    scratch: Path
    modes: list[str]
    large: int
    kept: Path
    """Where filled servers live. Filling one takes far longer than timing it."""
    options: argparse.Namespace

    def new_folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def embedded(self, **settings):
        return Embedded(self.new_folder(), **DEFAULTS | settings)

    @contextmanager
    def filled(self, thoughts):
        """A server whose chain `CHAIN` has this many thoughts, all embedded and linked."""
        folder = self.kept / str(thoughts)
        folder.mkdir(parents=True, exist_ok=True)
        with Embedded(folder, **DEFAULTS) as server, server.owner() as api:
            chains = {each["chain_key"]: each for each in api.get("/v1/chains")["chains"]}
            saved = chains[CHAIN]["thought_count"] if CHAIN in chains else 0
            for _, path, batch in self.corpus.stream("filling").batches(CHAIN, thoughts - saved):
                api.post(path, **batch)
            self.catch_up(server, api)
            yield server

    def filled_copy(self, thoughts, **settings):
        """The same, to change at will. It is not yet started."""
        with self.filled(thoughts) as server:
            original = server.folder
        copy = shutil.copytree(original, self.new_folder() / "copy", symlinks=True)
        return Embedded(copy, **DEFAULTS | settings)

    def catch_up(self, server, api):
        vectors.catch_up(server, api, self.options.embed_all)

    def servers(self):
        """A fresh server in each mode, one after the other."""
        if "embedded" in self.modes:
            with self.embedded() as server:
                yield "embedded", server
        if "cluster" in self.modes:
            try:
                with (
                    outside_programs(self.new_folder()) as programs,
                    Cluster(self.new_folder(), programs, **DEFAULTS) as server,
                ):
                    yield "Kafka", server
            except pytest.skip.Exception as reason:
                print(f"Kafka was not measured. {reason}")


def main():
    here = Path(__file__).parent
    modules = {path.stem: path for path in here.glob("[a-z]*.py")}
    modules |= {path.parent.name: path for path in here.glob("*/__init__.py")}
    suites = sorted(name for name in modules if "async def run(bench)" in modules[name].read_text())
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="|".join(suites))
    parser.add_argument("--seed", type=int, help="by default a fresh one, or that of --keep")
    parser.add_argument("--mode", choices=["embedded", "cluster"], action="append")
    parser.add_argument("--large", type=int, default=100_000, help="thoughts in the large chain")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep filled servers")
    parser.add_argument("--embed-all", action="store_true", help="repeat no vectors; slow")
    parser.add_argument("--only", default="", help="operations: a pattern for their names")
    parser.add_argument("--peer", choices=PEERS, action="append", help="peers: only these")
    parser.add_argument("--load-seconds", type=int, default=30, help="peers: to fill each for")
    parser.add_argument("--questions", type=int, default=200, help="peers: how many of LoCoMo's")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(suites):
        parser.error(f"there is no benchmark named {min(unknown)}")
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as scratch:
        modes, kept = arguments.mode or ["embedded", "cluster"], arguments.keep or Path(scratch)
        corpus = Corpus(_seed(arguments.seed, kept))
        print(f"Seed {corpus.seed}")
        bench = Bench(corpus, Path(scratch), modes, arguments.large, kept, arguments)
        for suite in arguments.suites or suites:
            uvloop.run(importlib.import_module(f"benchmarks.{suite}").run(bench))


def _seed(wanted, kept):
    """Kept chains are in the words of their seed, so queries must be too."""
    file = kept / "seed"
    if not file.exists():
        kept.mkdir(parents=True, exist_ok=True)
        file.write_text(str(random.randrange(10**6) if wanted is None else wanted))
    seed = int(file.read_text())
    if wanted not in (None, seed):
        sys.exit(f"{kept} was filled from seed {seed}.")
    return seed


if __name__ == "__main__":
    main()
