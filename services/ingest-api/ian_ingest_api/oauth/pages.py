"""Renders the consent pages, which run no script and cannot be framed."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse, Response

from ian_memory.api.failures import Failure

_STYLE = (files(__package__) / "templates" / "style.css").read_text(encoding="utf-8")
_POLICY = (
    f"default-src 'none'; style-src 'sha256-{b64encode(sha256(_STYLE.encode()).digest()).decode()}'"
    "; base-uri 'none'; frame-ancestors 'none'"
)
_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(page: str, failed: Failure | None, **values: object) -> Response:
    template = _TEMPLATES.get_template(f"{page}.html")
    html = template.render(style=_STYLE, problem=failed and failed.message, **values)
    # Browsers hold every redirect after a form to form-action, and an approval leads to the app.
    policy = _POLICY if page == "choose" else f"{_POLICY}; form-action 'self'"
    headers = {"content-security-policy": policy, "x-frame-options": "DENY"}
    if failed is None:
        return HTMLResponse(html, headers=headers)
    return HTMLResponse(html, failed.status, headers | failed.headers)
