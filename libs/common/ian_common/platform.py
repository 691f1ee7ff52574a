"""What a service is given to run on. It is the same in both modes."""

from dataclasses import dataclass

from ian_common.access_cache import AccessCache
from ian_common.bus.port import Bus
from ian_common.checkpoints.notary import Notary
from ian_common.database import Pool
from ian_common.keyring import Keyring
from ian_common.settings import Settings


@dataclass(frozen=True)
class Platform:
    settings: Settings
    pool: Pool
    keyring: Keyring
    bus: Bus
    access_cache: AccessCache
    notary: Notary
