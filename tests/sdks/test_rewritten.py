"""Whoever holds the data folder can rewrite a chain so that the server itself sees no fault."""

import json
import re
import shutil
import subprocess

import pytest

from ianagents import IanClient
from ianagents.proofs import ProofError
from tests.support.api import CHAIN
from tests.support.servers import Embedded

CHECK = """
import { IanClient } from 'ianagents';
await new IanClient().checkHistory(JSON.parse(process.argv[1])).then(
  () => console.log('unchanged'), (error) => console.log(`${error}`));
"""


def test_both_clients_notice(run, node_project, tmp_path):
    with Embedded(tmp_path) as server, server.owner() as api:
        client = IanClient(api.key, api.url)

        def in_node(pin):
            pin = json.dumps({"chainKey": pin.chain_key, "vkey": pin.vkey, "note": pin.note})
            return run("node", "--input-type=module", "-e", CHECK, pin, api=api, cwd=node_project)

        def noticed(pin, how):
            with pytest.raises(ProofError, match=how):
                client.check_history(pin)
            return re.match(f"ProofError: .*{how}", in_node(pin))

        api.append("The budget is 10.")
        early = client.pin_checkpoint(CHAIN)
        server.stop()
        subprocess.run(["cp", "-a", server.data, tmp_path / "copy"], check=True)
        server.start()
        api.append("Ana approved it.")
        pin = client.check_history(early)
        server.stop()
        shutil.rmtree(server.data)
        (tmp_path / "copy").rename(server.data)
        server.start()

        assert noticed(pin, "had 2 events and now has 1")
        for forged in ("Nobody approved it.", "All is well."):
            api.append(forged)
            assert noticed(pin, "history was rewritten")
        assert api.verify()["verified"]
        assert client.check_history(early) != early and in_node(early) == "unchanged\n"
