from ian_accounts.access import ERASE, READ, WRITE
from ian_common.errors import Invalid
from ian_memory.api.call import Call
from ian_memory.api.models import Uuid
from ian_memory.api.operation import operation
from ian_memory.project.erasing import ErasedEntry, erase
from ian_memory.project.project import MEMORY, AtGeneration, Project, Stageable, is_tool, write
from ian_memory.project.requests import (
    EntryEdit,
    Forgetting,
    NewEntry,
    NewRelationship,
    OldRelationship,
    by_uuid,
)
from ian_memory.project.showing import (
    AsOf,
    EntryDetail,
    Relationship,
    Staged,
    entry_detail,
    relationship_of,
)


class UpsertRequest(Stageable, NewEntry):
    pass


@operation(
    f"POST {MEMORY}/entries",
    WRITE,
    tool="ianagents_memory_upsert",
    example={"name": "Alice", "type": "entity"},
)
async def upsert_entry(call: Call, request: UpsertRequest) -> EntryDetail:
    """Add a person, organization, place or thing, or add to the one of that name and type."""
    return entry_detail(*await write(call, request, request.change(request.peer_id)))


class GetEntry(AtGeneration):
    uuid: Uuid


@operation(f"GET {MEMORY}/entries/{{uuid}}", READ, tool="ianagents_memory_read")
async def get_entry(call: Call, request: GetEntry) -> EntryDetail:
    """One entry, with its relationships and events."""
    project = await Project.of(call, request)
    return entry_detail(await project.read(request.generation), request.uuid)


class UpdateRequest(Stageable, EntryEdit):
    pass


@operation(
    f"PATCH {MEMORY}/entries/{{uuid}}",
    WRITE,
    tool="ianagents_memory_update",
    example={"generation": 1},
)
async def update_entry(call: Call, request: UpdateRequest) -> EntryDetail:
    """Correct or rename an entry. If it has changed since you read it, the refusal shows how."""
    change = request.change(request.peer_id, null_clears=not is_tool(call))
    return entry_detail(*await write(call, request, change))


class ForgetRequest(Stageable, Forgetting):
    erase: bool = False
    """Also destroy it in history, with its events. For admins; cannot be staged or undone."""


class ForgottenEntry(AsOf):
    uuid: str


@operation(
    f"DELETE {MEMORY}/entries/{{uuid}}", WRITE, tool="ianagents_memory_delete", destructive=True
)
async def forget_entry(call: Call, request: ForgetRequest) -> ForgottenEntry | ErasedEntry:
    """Forget an entry and every relationship that it has. Earlier generations keep it."""
    change = request.change(request.peer_id)
    if request.erase:
        project = await Project.of(call, request, ERASE)
        if request.flush is False:
            raise Invalid("flush: an erasure cannot be staged", field="flush")
        return await erase(project, change)
    moment, uuid = await write(call, request, change)
    return ForgottenEntry(uuid=uuid, generation=moment.generation, staged=moment.staged)


class RelateRequest(Stageable, NewRelationship):
    pass


class RelationshipDetail(Staged, Relationship):
    pass


@operation(
    f"POST {MEMORY}/relationships",
    WRITE,
    tool="ianagents_memory_create_relationship",
    example={"label": "mentor of"},
)
async def set_relationship(call: Call, request: RelateRequest) -> RelationshipDetail:
    """Relate one entry to another, by their UUIDs."""
    moment, uuid = await write(call, request, request.change(request.peer_id, by_uuid))
    relationship = moment.history.relationships.at(uuid, moment.horizon)
    assert relationship is not None
    return RelationshipDetail(**vars(relationship_of(moment, relationship)), staged=moment.staged)


class UnrelateRequest(Stageable, OldRelationship):
    pass


@operation(f"DELETE {MEMORY}/relationships", WRITE, destructive=True)
async def remove_relationship(call: Call, request: UnrelateRequest) -> AsOf:
    """Remove the relationship from one entry to another."""
    moment, _ = await write(call, request, request.change(request.peer_id, by_uuid))
    return AsOf(generation=moment.generation, staged=moment.staged)
