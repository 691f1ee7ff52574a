"""What commands print. Text from a chain or a file goes through `inert` first."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from ianagents import IanError, Unreachable

# Controls but tab and newline, line separators, direction overrides and lone surrogates.
_ACTIVE = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Problem(Exception):
    """Something that the user can put right. The message says how."""


def inert(text: str) -> str:
    """Spells out, as JSON would, each character that a terminal would act on."""
    return _ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return inert(" ".join(text.split()))


def print_json(value: object) -> None:
    print(inert(json.dumps(value, ensure_ascii=False)))


def warn(message: str) -> None:
    typer.echo(f"ianagents: {inert(message)}", err=True)


@contextmanager
def reporting() -> Iterator[None]:
    """Ends the command with a message, and not a traceback."""
    try:
        yield
    except BrokenPipeError:
        raise  # Typer ends quietly when the reader, such as `head`, has had enough.
    except Unreachable as error:
        warn(f"{error}. Is `ianagents serve` running?")
        raise typer.Exit(1) from None
    except (Problem, IanError, OSError, UnicodeError) as error:
        warn(str(error))
        raise typer.Exit(1) from None
