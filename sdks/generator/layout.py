import textwrap
from collections.abc import Iterable

WIDTH = 100


def packed(opening: str, items: Iterable[str], closing: str, indent: str) -> str:
    """Items between commas, as many to a line as fit."""
    lines = [opening]
    for number, item in enumerate(items):
        comma = "," if number else ""
        if lines[-1].strip() and len(f"{lines[-1]}{comma} {item},") > WIDTH:
            lines[-1] += comma
            lines.append(indent + item)
        else:
            lines[-1] += f", {item}" if number else item
    return "\n".join(lines) + (
        closing if len(lines[-1] + closing) <= WIDTH else f"\n{indent}{closing}"
    )


def commented(text: str, opening: str, closing: str, indent: str, margin: str = "") -> str:
    lines = textwrap.wrap(text, WIDTH - len(indent + opening + closing), break_long_words=False)
    return indent + opening + f"\n{indent}{margin}".join(lines) + closing
