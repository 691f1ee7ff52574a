"""Addresses other than loopback are only ever given to the pure rule."""

import socket
from contextlib import aclosing
from ipaddress import ip_network

import pytest
from aiohttp.abc import AbstractResolver

from ian_common.outgoing import GuardedClient, NoAnswer, may_connect
from tests.support.receiver import Receiver

LOOPBACK = [ip_network("127.0.0.0/8")]
NOT_PUBLIC = """
    0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.1.1 172.16.0.1 192.0.0.100 192.168.1.1 198.18.0.1
    224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1
    64:ff9b:1::1 2001::1 2002:a00:1:: fc00::1 fe80::1%eth0 fec0::1 ff0e::1
""".split()


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_an_address_that_is_not_public_is_refused(address):
    assert not may_connect(address, [])


@pytest.mark.parametrize("address", ["8.8.8.8", "::ffff:8.8.8.8", "64:ff9b::8.8.8.8", "2600::1"])
def test_a_public_address_is_allowed(address):
    assert may_connect(address, [])


def test_allowing_a_network_allows_no_other():
    allowed = [ip_network("10.1.0.0/16")]
    assert may_connect("10.1.2.3", allowed) and may_connect("::ffff:10.1.2.3", allowed)
    assert not may_connect("10.2.0.1", allowed) and not may_connect("::1", allowed)


class LoopbackResolver(AbstractResolver):
    async def resolve(self, host, port=0, family=socket.AF_INET):
        found = {"hostname": host, "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}
        return [{**found, "host": address} for address in ("127.0.0.1", "127.0.0.2")]

    async def close(self):
        pass


async def post(url, allowed):
    async with aclosing(GuardedClient(allowed, 30, LoopbackResolver())) as client:
        return await client.post(url, b"{}", {})


@pytest.mark.parametrize("host", ["hooks.localhost", "127.0.0.1", "[::ffff:127.0.0.1]", "[::1]"])
async def test_names_and_literals_are_checked_on_connecting(host):
    with Receiver() as receiver, pytest.raises(NoAnswer, match="address_refused"):
        await post(f"http://{host}:{receiver.port}/", [])
    assert not receiver.received


async def test_an_allowed_network_is_reached_and_a_redirect_is_not_followed():
    with Receiver() as behind, Receiver(307, headers=[("location", behind.url)]) as front:
        assert await post(f"http://hooks.localhost:{front.port}/", LOOPBACK) == 307
    assert front.received and not behind.received
