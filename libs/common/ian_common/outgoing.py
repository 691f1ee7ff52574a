"""HTTP to addresses that users choose, which must not lead into the server's own network."""

import errno
import socket
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from functools import cached_property
from http import HTTPStatus
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from aiohttp import ClientResponse, ClientSession
    from aiohttp.abc import AbstractResolver

Networks: TypeAlias = Collection[IPv4Network | IPv6Network]
"""A setting that names private networks, as in `10.0.0.0/8,::1`."""

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Reserved ranges that `is_global` lets through in some versions of Python.
_RESERVED = [ip_network(n) for n in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20")]


def may_connect(host: str, allowed: Networks) -> bool:
    """Whether an IP address is public or in `allowed`. Raises `ValueError` for anything else."""
    address = ip_address(host)
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        address = IPv4Address(address.packed[-4:])
    if any(address in network for network in allowed):
        return True
    return (
        address.is_global
        and not address.is_multicast
        and (address.version == 4 or address in _GLOBAL_UNICAST)
        and not any(address in network for network in _RESERVED)
    )


class NoAnswer(Exception):
    """`reason` is one of a few fixed words, so it can be stored and logged."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class GuardedClient:
    """Checks each address as its socket is made, so no name can resolve to another one later.

    It follows no redirect, keeps no cookie and uses no proxy.
    """

    def __init__(
        self, allowed: Networks, timeout_seconds: float, resolver: "AbstractResolver | None" = None
    ) -> None:
        self._allowed = allowed
        self._timeout_seconds = timeout_seconds
        self._resolver = resolver

    async def post(self, url: str, body: bytes, headers: Mapping[str, str]) -> int:
        """The reply's status; its body is never read. Raises `NoAnswer`."""
        async with self._reply("POST", url, data=body, headers=headers) as response:
            return response.status

    async def get(self, url: str, max_bytes: int) -> bytes:
        """The body of a 200 reply. Raises `NoAnswer` for any other, or for a longer one."""
        plain = {"accept-encoding": "identity"}
        async with self._reply("GET", url, headers=plain, auto_decompress=False) as response:
            if response.status != HTTPStatus.OK:
                raise NoAnswer("not_ok")
            body = b""
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > max_bytes:
                    raise NoAnswer("too_large")
            return body

    @asynccontextmanager
    async def _reply(self, method: str, url: str, **sent: Any) -> AsyncIterator["ClientResponse"]:
        import aiohttp  # Slow to import, and most servers never send anything.

        try:
            async with self._session.request(method, url, allow_redirects=False, **sent) as reply:
                yield reply
            return
        except TimeoutError:
            reason = "timeout"
        except aiohttp.ClientConnectorDNSError:
            reason = "unknown_host"
        except aiohttp.ClientSSLError:
            reason = "tls_failed"
        except OSError as error:
            reason = "address_refused" if error.errno == errno.EACCES else "connection_failed"
        except (aiohttp.ClientError, ValueError):
            reason = "connection_failed"
        raise NoAnswer(reason)

    async def aclose(self) -> None:
        if "_session" in vars(self):
            await self._session.close()

    @cached_property
    def _session(self) -> "ClientSession":
        import aiohttp

        return aiohttp.ClientSession(
            # A limit on connections would let slow hosts keep the others waiting.
            connector=aiohttp.TCPConnector(
                limit=0, resolver=self._resolver, socket_factory=self._open_socket
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=self._timeout_seconds),
        )

    def _open_socket(self, address_info: tuple[Any, ...]) -> socket.socket:
        family, kind, protocol, _, (host, *_) = address_info
        if not may_connect(host, self._allowed):
            raise PermissionError(errno.EACCES, "The address is not public.")
        return socket.socket(family, kind, protocol)
