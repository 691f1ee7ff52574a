"""Which server to call, and with what key: the environment's, or else what `connect` saved."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import platformdirs

from ian_cli.terminal import Problem
from ian_common.durable_files import write_durably

if TYPE_CHECKING:
    from ianagents import IanClient

# No chain has this name.
_ANY_CHAIN = "*"


class Credentials(NamedTuple):
    url: str
    api_key: str

    def client(self, **options: Any) -> "IanClient":
        from ianagents import IanClient

        if not self.api_key:
            raise Problem(
                f"There is no API key for {self.url}. "
                "Set IANAGENTS_API_KEY, or run `ianagents connect`."
            )
        try:
            return IanClient(self.api_key, self.url, **options)
        except ValueError as error:
            raise Problem(str(error)) from None


def file() -> Path:
    return platformdirs.user_config_path("ianagents") / "client" / "credentials.json"


def find(chain: str | None, url: str | None = None) -> Credentials:
    """A saved key goes only to the server that it was saved for."""
    from ianagents.client import DEFAULT_URL

    url = (url or os.environ.get("IANAGENTS_URL", "")).strip().rstrip("/")
    saved = _saved()
    candidates = (saved[name] for name in (chain, _ANY_CHAIN) if name in saved)
    best = next(
        (each for each in candidates if url in ("", each.url)), Credentials(url or DEFAULT_URL, "")
    )
    return best._replace(api_key=os.environ.get("IANAGENTS_API_KEY", "").strip() or best.api_key)


def client_for(chain: str | None) -> "IanClient":
    """For a person who is waiting, and would rather hear soon that the server is down."""
    return find(chain).client(retries=1)


def server_of(chain: str) -> str | None:
    """None if nothing on this machine has been connected to the chain."""
    saved = _saved().get(chain)
    return saved.url if saved else None


def save(chain: str, credentials: Credentials) -> None:
    """Each chain keeps its own, so that repositories can use narrow keys, or other servers."""
    saved = _saved() | {chain: credentials}
    # The chains that have none stay on the server that they have been using.
    if saved.get(_ANY_CHAIN, credentials).url in (credentials.url, server_of(chain)):
        saved[_ANY_CHAIN] = credentials
    folder = file().parent
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Many people keep their configuration folder in git.
    (folder / ".gitignore").write_text("*\n")
    document = {name: each._asdict() for name, each in saved.items()}
    write_durably(file(), json.dumps(document, indent=2).encode())


def _saved() -> dict[str, Credentials]:
    try:
        return {name: Credentials(**each) for name, each in json.loads(file().read_bytes()).items()}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, AttributeError):
        raise Problem(f"{file()} is damaged. Delete it, and run `ianagents connect`.") from None
