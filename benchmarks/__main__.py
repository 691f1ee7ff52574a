"""Runs the benchmarks named, or all. Each is a module here with `async def run(bench)`."""

import argparse
import importlib
import random
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
import uvloop

from benchmarks.corpus import Corpus
from tests.support.programs import outside_programs
from tests.support.servers import Cluster, Embedded

# The test servers turn embedding off. Benchmarks run as users do.
DEFAULTS = {"embedding_model": ""}


@dataclass
class Bench:
    corpus: Corpus
    scratch: Path
    modes: list[str]

    def new_folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def embedded(self, **settings):
        return Embedded(self.new_folder(), **DEFAULTS | settings)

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
    arguments = parser.parse_args()
    print(f"Seed {arguments.seed}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            Corpus(arguments.seed), Path(scratch), arguments.mode or ["embedded", "cluster"]
        )
        for suite in arguments.suites or suites:
            uvloop.run(importlib.import_module(f"benchmarks.{suite}").run(bench))


main()
