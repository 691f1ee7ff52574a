"""Runs the benchmarks named, or all. Each is a module here with `async def run(bench)`."""

import argparse
import importlib
import random
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import uvloop

from benchmarks import vectors
from benchmarks.corpus import Corpus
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
    embed_all: bool = False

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
            for _, path, batch in self.corpus.batches(CHAIN, thoughts - saved):
                api.post(path, **batch)
            self.catch_up(server, api)
            yield server

    def catch_up(self, server, api):
        vectors.catch_up(server, api, self.embed_all)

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
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    suites = [path.stem for path in modules if "async def run(bench)" in path.read_text()]
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="|".join(suites))
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--mode", choices=["embedded", "cluster"], action="append")
    parser.add_argument("--large", type=int, default=100_000, help="thoughts in the large chain")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep filled servers")
    parser.add_argument("--embed-all", action="store_true", help="repeat no vectors; slow")
    arguments = parser.parse_args()
    print(f"Seed {arguments.seed}")
    with tempfile.TemporaryDirectory() as scratch:
        modes, kept = arguments.mode or ["embedded", "cluster"], arguments.keep or Path(scratch)
        corpus = Corpus(arguments.seed)
        bench = Bench(corpus, Path(scratch), modes, arguments.large, kept, arguments.embed_all)
        for suite in arguments.suites or suites:
            uvloop.run(importlib.import_module(f"benchmarks.{suite}").run(bench))


if __name__ == "__main__":
    main()
