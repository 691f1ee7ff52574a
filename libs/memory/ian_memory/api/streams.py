"""A streamed reply as text, for the gateways."""

from contextlib import aclosing

from ian_memory.api.models import Output, Stream, Text


def as_line(part: Output | str) -> str:
    return part if isinstance(part, str) else part.model_dump_json() + "\n"


async def collected(output: Output, max_bytes: int) -> Output:
    """A stream as one text, for a caller that cannot take it in parts. Other replies pass through.

    It stops at the first part that passes `max_bytes`, and then says that it is incomplete.
    """
    if not isinstance(output, Stream):
        return output
    lines, size = [], 0
    async with aclosing(output.parts) as parts:
        async for part in parts:
            lines.append(as_line(part))
            size += len(lines[-1].encode())
            if size > max_bytes:
                lines.append("\n[Cut here. The REST API returns all of it.]")
                break
    return Text(text="".join(lines))
