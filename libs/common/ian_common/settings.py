"""Settings that every service shares. A feature declares its own, on `FromEnvironment`."""

from ipaddress import ip_network
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, IPvAnyNetwork, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from ian_common.errors import CannotStart

PREFIX = "IANAGENTS_"
WITH_COMMAS = BeforeValidator(
    lambda value: value.replace(",", " ").split() if isinstance(value, str) else value
)
Networks = Annotated[tuple[IPvAnyNetwork, ...], NoDecode, WITH_COMMAS]


class FromEnvironment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    @classmethod
    def load(cls) -> Self:
        """Read the `IANAGENTS_*` variables. Raises `CannotStart`, naming any that is wrong."""
        try:
            return cls()
        except ValidationError as error:
            problems = (f"{PREFIX}{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
            raise CannotStart("\n".join(problems)) from None
        except SettingsError as error:
            raise CannotStart(str(error)) from None


class Settings(FromEnvironment):
    public_url: str = Field("http://127.0.0.1:8470", pattern=r"^https?://[^/\s]+")
    master_key: SecretStr | None = None
    registration: Literal["closed", "open"] = "closed"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] = "text"
    metrics_port: int | None = Field(None, gt=0, lt=2**16)
    trusted_proxies: Networks = (ip_network("127.0.0.1"), ip_network("::1"))
    drain_seconds: int = Field(0, ge=0)

    # Longer than Kafka takes to hand a dead writer's chains to another.
    command_timeout_seconds: float = Field(20, gt=0)
    # A few seconds of work: a longer queue would only turn refusals into time-outs.
    max_pending_commands: int = Field(8192, gt=0)
    # Only a lost message needs the sweep. Zero turns it off.
    sweep_seconds: float = Field(30, ge=0)
    view_cache_mb: int = Field(1024, gt=0)

    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    owner_key: SecretStr | None = None

    def url(self, path: str) -> str:
        return self.public_url.rstrip("/") + path
