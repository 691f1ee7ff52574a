import asyncio
import socket
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ian_accounts.access import Caller, Reach, Tier
from ian_accounts.rate_limits import RateLimiter, RateSettings
from ian_accounts.throttle import Throttle
from ian_common.errors import Throttled
from ian_common.sealing import Key
from ian_common.settings import Settings
from tests.support.api import CHAIN, error_of
from tests.support.teams import put_on_plan

CALLER = Caller(1, "key:1", Reach.account, Tier.admin, {})
KEY = Key.generate()


def allowance(response):
    return [response.headers[f"x-ratelimit-{name}"] for name in ("limit", "remaining", "bucket")]


async def admitted(limiter):
    try:
        await limiter.admit(CALLER, "write", {})
    except Throttled:
        return False
    return True


def test_each_key_has_a_limit_per_bucket(server, api):
    put_on_plan(server, api, requests_per_minute=3)
    for remaining in "210":
        assert allowance(api.send("GET", "/v1/chains")) == ["3", remaining, "read"]
    refused = api.send("GET", "/v1/chains")
    assert error_of(refused, 429)["error"] == "rate_limited"
    assert allowance(refused) == ["3", "0", "read"]
    assert 0 < int(refused.headers["retry-after"]) <= 60

    api.append("another bucket")
    assert allowance(api.send("POST", "/v1/thoughts/search", chain_key=CHAIN))[2] == "search"
    assert api.using(api.post("/auth/api-keys")["api_key"]).get("/v1/chains")["total"] == 1


async def test_rest_mcp_and_memo_share_one_count(server, api):
    put_on_plan(server, api, requests_per_minute=3)
    api.get("/v1/chains")
    assert allowance(api.send("GET", "/memo", a="chains")) == ["3", "1", "read"]
    async with api.mcp() as tools:
        await tools.call("list_chains")
        assert (await tools.refused("run", tool="list_chains"))["status"] == 429
    assert api.send("GET", "/memo", a="chains").status_code == 429


def test_the_default_is_far_above_real_use(api):
    assert int(allowance(api.send("GET", "/v1/chains"))[0]) > 1_000_000


@settings(max_examples=15)
@given(limit=st.integers(1, 5000), gateways=st.integers(1, 4))
async def test_gateways_together_admit_the_limit_and_no_more(limit, gateways):
    shared = Throttle(Settings())
    limiters = [RateLimiter(shared, KEY, RateSettings(rate_limit=limit)) for _ in range(gateways)]
    assert sum([await admitted(limiters[n % gateways]) for n in range(limit + 50)]) == limit


async def test_a_new_minute_brings_a_new_allowance(monkeypatch):
    monkeypatch.setenv("IANAGENTS_RATE_LIMIT", "1")
    limiter = RateLimiter(Throttle(Settings()), KEY, RateSettings.load())
    assert [await admitted(limiter) for _ in range(2)] == [True, False]
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    assert [await admitted(limiter) for _ in range(2)] == [True, False]


@pytest.mark.parametrize("outage", ["refusing", "silent"])
async def test_a_gateway_counts_alone_while_redis_is_down(outage):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if outage == "silent":
            dead.listen()
        throttle = Throttle(Settings(redis_url=f"redis://127.0.0.1:{dead.getsockname()[1]}"))
        limiter = RateLimiter(throttle, KEY, RateSettings(rate_limit=5))
        assert sum(await asyncio.gather(*(admitted(limiter) for _ in range(8)))) == 5
