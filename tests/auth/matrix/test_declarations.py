"""The matrix holds each operation to its declaration. These hold the declarations to the rules."""

import re

from ian_memory.catalogue import OPERATIONS
from tests.support.api import CHAIN

GUARDED = [each for each in OPERATIONS if each.permission]
# Reflect writes only when asked to save, which the last test covers.
WRITES = [each for each in GUARDED if not each.reads_only and each.name != "reflect"]


def names(operations):
    return {each.name for each in operations}


def test_only_the_ways_in_need_no_key():
    public = names(OPERATIONS) - names(GUARDED)
    assert public == {"register", "login", "register_invited", "use_password_reset"}


def test_a_viewer_changes_nothing():
    assert not names(each for each in WRITES if each.permission.tier.name == "viewer")
    assert not names(each for each in WRITES if each.method == "GET")


def test_an_agents_key_changes_nothing_in_a_read_only_chain():
    by_agents = [each for each in WRITES if each.permission.reach.name in ("connector", "chain")]
    assert not names(each for each in by_agents if each.permission.mode == "read")


def test_an_agents_key_manages_no_keys_modes_or_people():
    managing = re.compile(r"^/auth/|/access$|/key/|-key$|/keys\b|/members|/invitations|/plans")
    for each in WRITES:
        if managing.search(each.path):
            assert each.permission.tier.name == "admin", each.name
            assert each.permission.reach.name in ("workspace", "account"), each.name


def test_erasing_takes_an_admin_in_admin_mode():
    erasing = [each for each in OPERATIONS if re.match("delete_(thought|bulk|chain)$", each.name)]
    needs = [(each.permission.tier.name, each.permission.mode) for each in erasing]
    assert needs == [("admin", "admin")] * 3


def test_saving_a_reflection_takes_the_right_to_write(api):
    api.append("The sky is blue")
    viewer = api.using(api.post("/auth/api-keys", tier="viewer")["api_key"])
    api.patch(f"/v1/chains/{CHAIN}/access", access_mode="read")
    saving = {"chain_key": CHAIN, "question": "Sky?", "save": True}
    for caller, error in [(viewer, "insufficient_tier"), (api, "chain_read_only")]:
        assert caller.refused(403, "POST", "/v1/thoughts/reflect", **saving)["error"] == error
