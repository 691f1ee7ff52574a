"""The chain that a repository is bound to."""

from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

from ian_cli.terminal import Problem

BINDING = ".ianagents.toml"
"""It names a chain and never a server, since it may have come with a clone."""

Chain = Annotated[
    str | None,
    typer.Option("--chain", "-c", envvar="IANAGENTS_CHAIN", help="By default, the repository's."),
]


def root() -> Path:
    """Never the home folder from below, even where that is kept in git."""
    here, home = Path.cwd(), Path.home().resolve()
    for folder in takewhile(lambda each: each != home, (here, *here.parents)):
        if (folder / BINDING).is_file() or (folder / ".git").exists():
            return folder
    return here


def bound_chain() -> str | None:
    import tomllib

    file = root() / BINDING
    try:
        chain = tomllib.loads(file.read_text("utf-8-sig")).get("chain")
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise Problem(f"{file} is not TOML: {error}") from None
    if not isinstance(chain, str | None):
        raise Problem(f'{file}: write the name in quotes, as in chain = "my-project".')
    return chain


def require_chain(given: str | None) -> str:
    if chain := given or bound_chain():
        return chain
    raise Problem("Name a chain with --chain, or bind this repository with `ianagents connect`.")
