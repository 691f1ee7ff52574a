import asyncio
import socket
import struct

import pytest
import uvloop
from aiokafka import conn
from aiokafka.errors import KafkaConnectionError
from aiokafka.protocol.metadata import MetadataRequest

from ian_common.bus.resets import survive_resets


async def write_just_after_a_reset():
    accepted = []

    async def offer_metadata_requests(reader, writer):
        correlation_id = (await reader.read(1024))[8:12]
        versions = correlation_id + struct.pack(">hihhh", 0, 1, MetadataRequest.API_KEY, 0, 1)
        writer.write(struct.pack(">i", len(versions)) + versions)
        accepted.append(writer)

    async with await asyncio.start_server(offer_metadata_requests, "127.0.0.1", 0) as broker:
        connection = await conn.create_conn(*broker.sockets[0].getsockname())
        at_once = struct.pack("ii", 1, 0)
        accepted[0].get_extra_info("socket").setsockopt(
            socket.SOL_SOCKET, socket.SO_LINGER, at_once
        )
        accepted[0].transport.abort()
        transport = connection._writer.transport
        while "closed=True" not in repr(transport):  # noqa: ASYNC110
            await asyncio.sleep(0)
        assert connection.connected(), "aiokafka must not have noticed yet"
        await connection.send(MetadataRequest([]))


def test_a_write_just_after_a_reset_is_the_error_that_aiokafka_recovers_from():
    survive_resets()
    with pytest.raises(KafkaConnectionError, match="handler is closed"):
        uvloop.run(write_just_after_a_reset())
