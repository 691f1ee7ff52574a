import signal

import pytest

from tests.support.api import CHAIN, Api
from tests.support.teams import put_on_plan


@pytest.fixture(scope="module")
def second(shared_cluster):
    gateway = shared_cluster.add("ingest-api")
    try:
        gateway.start()
        yield gateway
    finally:
        gateway.stop()
        del shared_cluster.services[gateway.log.stem]


def test_a_revoked_key_stops_on_every_gateway_before_the_reply(shared_cluster, second):
    api = shared_cluster.register()
    elsewhere = Api(second.url, None, None)
    for _ in range(25):
        key = api.post("/auth/api-keys")
        elsewhere.get("/v1/info", key=key["api_key"])
        api.delete(f"/auth/api-keys/{key['id']}")
        elsewhere.refused(401, "GET", "/v1/info", key=key["api_key"])


def test_a_frozen_gateway_neither_blocks_a_change_nor_misses_it(shared_cluster, second):
    api = shared_cluster.register()
    elsewhere = Api(second.url, None, api.key)
    elsewhere.append("before")
    second.popen.send_signal(signal.SIGSTOP)
    try:
        api.patch(f"/v1/chains/{CHAIN}/access", access_mode="read")
    finally:
        second.popen.send_signal(signal.SIGCONT)
    elsewhere.refused(403, "POST", "/v1/thoughts", chain_key=CHAIN, agent_id="a", content="x")


def test_gateways_share_a_rate_limit(shared_cluster, second):
    api = shared_cluster.register()
    put_on_plan(shared_cluster, api, requests_per_minute=5)
    both = [api, Api(second.url, None, api.key)]
    statuses = [both[n % 2].send("GET", "/v1/info").status_code for n in range(8)]
    assert statuses == [200] * 5 + [429] * 3
