"""HTTP to addresses that users choose, which must not lead into the server's own network."""

import errno
import socket
from collections.abc import Collection, Mapping
from functools import cached_property
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from aiohttp import ClientSession
    from aiohttp.abc import AbstractResolver

Networks: TypeAlias = Collection[IPv4Network | IPv6Network]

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
        import aiohttp  # Slow to import, and most servers never send anything.

        try:
            async with self._session.post(
                url, data=body, headers=headers, allow_redirects=False
            ) as response:
                return response.status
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
