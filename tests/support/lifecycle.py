"""Shorthands for tests of what happens to a saved thought."""

AT_ONCE = 1e-12
"""A TTL, in days, that has passed by the time it is set."""


def act(api, thought, action, **fields):
    return api.post(f"/v1/thoughts/{thought['uuid']}/{action}", **fields)


def detail(api, thought):
    return api.get(f"/v1/thoughts/{thought['uuid']}")


def erase(api, thought):
    api.patch(f"/v1/chains/{thought['chain_key']}/access", access_mode="admin")
    return api.delete(f"/v1/thoughts/{thought['uuid']}")


def fork(api, source, target, **fields):
    return api.post("/v1/chains/fork", source_chain_key=source, target_chain_key=target, **fields)
