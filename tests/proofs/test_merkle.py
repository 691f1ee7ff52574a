import json
from base64 import b64decode
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ianagents.proofs import (
    Checkpoint,
    Frontier,
    ProofError,
    Signer,
    Tree,
    open_checkpoint,
    verify_consistency,
    verify_inclusion,
)
from tests.support.processes import outside_data


def is_refused(verify, *arguments):
    try:
        verify(*arguments)
    except ProofError:
        return True
    return False


def test_the_published_cases_of_transparency_dev_merkle():
    cases = json.loads(outside_data("merkle-proofs.json").read_text())

    def decoded(case, *names):
        return [b64decode(case[name] or "") for name in names]

    for case in cases["inclusion"] + cases["consistency"]:
        path = [b64decode(each or "") for each in case["proof"] or ()]
        if "leafIdx" in case:
            leaf, root = decoded(case, "leafHash", "root")
            call = (verify_inclusion, leaf, case["leafIdx"], case["treeSize"], path, root)
        else:
            roots = decoded(case, "root1", "root2")
            call = (verify_consistency, case["size1"], case["size2"], path, *roots)
        assert is_refused(*call) == case["wantErr"], case["file"]
    assert len(cases["inclusion"]) + len(cases["consistency"]) == 196


@given(st.lists(st.integers(1, 70), min_size=3, max_size=3).map(sorted))
def test_a_tree_proves_things_of_any_earlier_size(sizes):
    old_size, size, newest = sizes
    leaves = [sha256(bytes([n])).digest() for n in range(newest)]
    tree, frontier = Tree(), Frontier()
    for leaf in leaves:
        tree.append(leaf)
        frontier.append(leaf)
    old_root, root, index = tree.root(old_size), tree.root(size), old_size - 1

    assert frontier.root() == tree.root(newest)
    verify_inclusion(leaves[index], index, size, tree.inclusion(index, size), root)
    verify_consistency(old_size, size, tree.consistency(old_size, size), old_root, root)
    assert is_refused(verify_inclusion, bytes(32), index, size, tree.inclusion(index, size), root)
    assert is_refused(
        verify_consistency, old_size, size, tree.consistency(old_size, size), bytes(32), root
    )


def test_a_checkpoint_opens_only_unchanged_and_under_its_own_key():
    signer, checkpoint = Signer("a", bytes(32)), Checkpoint("a/chain/0", 5, bytes(32))
    note = signer.sign(checkpoint)
    assert open_checkpoint(note, signer.vkey) == checkpoint
    for bad_note, vkey in [
        (note.replace("\n5\n", "\n6\n"), signer.vkey),
        (note, Signer("a", b"1" * 32).vkey),
        ("nonsense", signer.vkey),
        (note, "nonsense"),
    ]:
        with pytest.raises(ProofError):
            open_checkpoint(bad_note, vkey)
