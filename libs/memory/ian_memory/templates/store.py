"""Templates in their table, sealed."""

import difflib
from typing import NamedTuple

from asyncpg import Record

from ian_accounts.access import Caller
from ian_common.errors import NotFound
from ian_common.sealing import Key
from ian_memory.api.models import Description, Label
from ian_memory.api.runtime import Runtime
from ian_memory.chains.directory import Chain
from ian_memory.context.recipe import Recipe

_IN_SCOPE = "(workspace_id = $1 OR chain_id = $2)"
_SUGGESTION_CANDIDATES = 100


class Template(Recipe):
    name: Label
    description: Description = ""


class Scope(NamedTuple):
    """A workspace, or one chain. A chain's templates are sealed with its key, and go with it."""

    workspace_id: int | None
    chain: Chain | None = None

    @property
    def ids(self) -> tuple[int | None, int | None]:
        return self.workspace_id, self.chain.id if self.chain else None


def scopes_for(caller: Caller, chain: Chain) -> list[Scope]:
    """Nearest first. The last is where the caller's templates go when it names no chain."""
    workspaces = dict.fromkeys([chain.workspace_id, next(iter(caller.grants))])
    return [Scope(None, chain), *map(Scope, workspaces)]


class TemplateStore:
    def __init__(self, runtime: Runtime) -> None:
        self._pool = runtime.platform.pool
        self._server_key = runtime.platform.keyring.server

    async def save(self, scope: Scope, template: Template) -> bool:
        """Whether it replaced one of the same name."""
        tag = self._tag(scope, template.name)
        plain = template.model_dump_json(include=set(Template.model_fields), exclude_unset=True)
        replaced: bool = await self._pool.fetchval(
            "INSERT INTO context_templates VALUES ($1, $2, $3, $4)"
            " ON CONFLICT (workspace_id, chain_id, name_tag) DO UPDATE SET sealed = $4"
            " RETURNING saved_at <> now()",
            *scope.ids,
            tag,
            self._key(scope).seal(plain.encode(), tag),
        )
        return replaced

    async def page(self, scope: Scope, limit: int, offset: int = 0) -> list[Template]:
        """Oldest first."""
        rows = await self._pool.fetch(
            f"SELECT name_tag, sealed FROM context_templates WHERE {_IN_SCOPE}"
            " ORDER BY saved_at, name_tag LIMIT $3 OFFSET $4",
            *scope.ids,
            limit,
            offset,
        )
        return [self._open(scope, row) for row in rows]

    async def count(self, scope: Scope) -> int:
        query = f"SELECT count(*) FROM context_templates WHERE {_IN_SCOPE}"
        return int(await self._pool.fetchval(query, *scope.ids))

    async def for_chain(self, caller: Caller, chain: Chain, name: str) -> Template:
        scopes = scopes_for(caller, chain)
        query = (
            f"SELECT name_tag, sealed FROM context_templates WHERE {_IN_SCOPE} AND name_tag = $3"
        )
        for scope in scopes:
            if row := await self._pool.fetchrow(query, *scope.ids, self._tag(scope, name)):
                return self._open(scope, row)
        raise await self._not_found(scopes, name, "template")

    async def delete(self, scope: Scope, name: str) -> None:
        query = f"DELETE FROM context_templates WHERE {_IN_SCOPE} AND name_tag = $3 RETURNING true"
        if not await self._pool.fetchval(query, *scope.ids, self._tag(scope, name)):
            raise await self._not_found([scope], name, "name")

    async def _not_found(self, scopes: list[Scope], name: str, field: str) -> NotFound:
        names = [
            each.name for scope in scopes for each in await self.page(scope, _SUGGESTION_CANDIDATES)
        ]
        near = difflib.get_close_matches(name, names, n=1)
        hint = f"Did you mean {near[0]}?" if near else "GET /v1/context-templates lists them."
        return NotFound(
            f"There is no template named {name!r} here. {hint}",
            code="template_not_found",
            field=field,
        )

    def _key(self, scope: Scope) -> Key:
        return scope.chain.log.key if scope.chain else self._server_key

    def _tag(self, scope: Scope, name: str) -> bytes:
        return self._key(scope).tag(f"template {scope.workspace_id}", name)

    def _open(self, scope: Scope, row: Record) -> Template:
        return Template.model_validate_json(self._key(scope).open(row["sealed"], row["name_tag"]))
