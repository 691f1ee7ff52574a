from typing import ClassVar, Literal

from ian_accounts.access import READ, WRITE
from ian_common.errors import Invalid
from ian_memory.api.call import Call
from ian_memory.api.models import Input, Label, Offset, Output, PageSize
from ian_memory.api.operation import operation
from ian_memory.context.formats import FormatName
from ian_memory.templates.store import Scope, Template, TemplateStore, scopes_for

EXAMPLE = {"name": "critical-only"}


class Scoped(Input):
    chain_key: Label | None = None
    """For one chain. By default, for your whole workspace."""


async def _scope(call: Call, request: Scoped) -> Scope:
    """A key that is held to chains never changes what the rest of its workspace sees."""
    caller = call.caller
    if request.chain_key is not None:
        return Scope(None, await call.chain(request.chain_key))
    if caller.chain_ids is None:
        assert call.operation.permission is not None
        workspace_id = next(iter(caller.grants))
        caller.require_in(workspace_id, call.operation.permission)
        return Scope(workspace_id)
    match await call.runtime.directory.page(caller, 2):
        case [only]:
            return Scope(None, call.authorise(only))
    raise Invalid("chain_key: say which of this key's chains you mean", field="chain_key")


class TemplateDetail(Output):
    name: str
    description: str
    chain_key: str | None
    """Null for a template of the whole workspace."""
    format: FormatName
    max_tokens: int
    max_thoughts: int
    thought_types: list[str]
    agent_ids: list[str]
    tags_any: list[str]
    concepts_any: list[str]
    importance_min: float | None
    since_days: int | None


def _detail(scope: Scope, template: Template) -> TemplateDetail:
    chain_key = scope.chain.name if scope.chain else None
    return TemplateDetail.model_validate(template.model_dump() | {"chain_key": chain_key})


class CreateTemplate(Scoped, Template):
    pass


class TemplateSaved(TemplateDetail):
    creates: ClassVar[bool] = True

    replaced: bool


@operation("POST /v1/context-templates", WRITE, tool="ianagents_create_template", example=EXAMPLE)
async def create_template(call: Call, request: CreateTemplate) -> TemplateSaved:
    """Save filters, a format and limits for ianagents_context, replacing any of that name."""
    scope = await _scope(call, request)
    replaced = await call.runtime.part(TemplateStore).save(scope, request)
    return TemplateSaved(**dict(_detail(scope, request)), replaced=replaced)


class ListTemplates(Scoped):
    limit: PageSize = 100
    offset: Offset = 0


class Templates(Output):
    templates: list[TemplateDetail]
    total: int
    limit: int
    offset: int


@operation("GET /v1/context-templates", READ, tool="ianagents_list_templates")
async def list_templates(call: Call, request: ListTemplates) -> Templates:
    """The context templates of your workspace, or all those that a chain can use."""
    store, own = call.runtime.part(TemplateStore), await _scope(call, request)
    page: list[TemplateDetail] = []
    total = 0
    for scope in scopes_for(call.caller, own.chain) if own.chain else [own]:
        found = await store.page(scope, request.limit - len(page), max(0, request.offset - total))
        page += [_detail(scope, template) for template in found]
        total += await store.count(scope)
    return Templates(templates=page, total=total, limit=request.limit, offset=request.offset)


class DeleteTemplate(Scoped):
    name: Label


class TemplateDeleted(Output):
    deleted: Literal[True] = True
    name: str


@operation(
    "DELETE /v1/context-templates/{name}",
    WRITE,
    tool="ianagents_delete_template",
    destructive=True,
    example=EXAMPLE,
)
async def delete_template(call: Call, request: DeleteTemplate) -> TemplateDeleted:
    """Delete a context template."""
    await call.runtime.part(TemplateStore).delete(await _scope(call, request), request.name)
    return TemplateDeleted(name=request.name)
