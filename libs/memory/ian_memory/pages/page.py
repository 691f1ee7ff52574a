"""Renders a memory page from the chain as it is now."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING

from ian_common import clock
from ian_common.errors import NotFound
from ian_common.ids import new_uuid
from ian_memory.api.call import Origin
from ian_memory.api.models import MAX_PAGE
from ian_memory.api.runtime import Runtime
from ian_memory.catalogue import BY_TOOL
from ian_memory.context.rendering import contained, inline
from ian_memory.dispatch import dispatch
from ian_memory.pages.addresses import Addresses

if TYPE_CHECKING:
    from jinja2 import Template

_STYLE = (
    ":root{color-scheme:light dark}"
    "body{font:1rem/1.5 system-ui,sans-serif;max-width:46rem;margin:2rem auto;padding:0 1rem}"
    "article{border-top:1px solid #8884;padding:.75rem 0;overflow:hidden;overflow-wrap:anywhere}"
    "h2{font-size:1rem;margin:0}p{margin:.25rem 0}small{opacity:.75}.text{white-space:pre-wrap}"
)
CONTENT_SECURITY_POLICY = (
    f"default-src 'none'; style-src 'sha256-{b64encode(sha256(_STYLE.encode()).digest()).decode()}'"
    "; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


async def render(runtime: Runtime, origin: Origin, token: str, offset: str | None) -> str:
    reader = await runtime.part(Addresses).reader(token)
    if reader is None:
        raise NotFound(
            "There is no page at this address. Pages are off until they are turned on, "
            "with POST /v1/chains/{chain_key}/page, which gives the address."
        )
    origin.caller, chain = reader
    # The reader is a peer whom nobody knows, and so sees only the thoughts of no peer.
    search = {"chain_key": chain.name, "peer_id": new_uuid(), "limit": MAX_PAGE, "offset": offset}
    found = await dispatch(runtime, BY_TOOL["ianagents_search"], origin, search)
    title = chain.settings.display_name or chain.name
    return _template().render(title=title, found=found, style=_STYLE)


@cache
def _template() -> "Template":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("ian_memory.pages", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(contained=contained, inline=inline, date=clock.iso_date)
    return environment.get_template("page.html")
