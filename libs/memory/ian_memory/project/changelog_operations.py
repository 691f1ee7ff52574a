import asyncio

from ian_accounts.access import READ
from ian_common.errors import NotFound
from ian_memory.api.call import Call
from ian_memory.api.models import Instant, Offset, Output, PageSize, Uuid
from ian_memory.api.operation import operation
from ian_memory.project.changelog import ChangeDetail, Changelog, ChangeSummary, in_detail
from ian_memory.project.moment import Moment
from ian_memory.project.project import MEMORY, InProject, Project
from ian_memory.project.requests import GenerationNumber
from ian_memory.project.showing import AsOf, Staged

_PREVIEWED = 5


class GenerationHeader(Output):
    generation: int
    committed_at: Instant
    size: int
    """How many entries, relationships and events it changed."""
    actor: str
    conversation: str | None
    turn: str | None
    """The turn that taught it."""
    first_position: int
    last_position: int
    content_hash: str
    """Over the hashes of the log's leaves at these positions."""
    prev_hash: str | None
    chain_hash: str


class GenerationSummary(GenerationHeader):
    preview: list[ChangeSummary]


class ListChanges(InProject):
    entry: Uuid | None = None
    """Only the changes to this entry, its relationships and its events."""
    limit: PageSize = 25
    offset: Offset = 0


class ChangelogPage(AsOf):
    changes: list[GenerationSummary]
    total: int
    limit: int
    offset: int


@operation(f"GET {MEMORY}/changelog", READ, tool="ianagents_memory_changelog")
async def list_changes(call: Call, request: ListChanges) -> ChangelogPage:
    """The generations of the project memory, newest first, and what each changed."""
    project = await Project.of(call, request)
    moment = project.moment(*await project.waiting())
    changelog = Changelog(moment)
    if request.entry:
        changelog.only_about(moment.row(request.entry))
    generations, page = changelog.generations(), []
    for generation in generations[request.offset : request.offset + request.limit].tolist():
        touched, size = changelog.touched_by(generation, limit=_PREVIEWED)
        preview = [changelog.summary(generation, each) for each in touched]
        header = _header(moment, generation, size)
        page.append(GenerationSummary(**vars(header), preview=preview))
    return ChangelogPage(
        changes=page,
        total=len(generations),
        limit=request.limit,
        offset=request.offset,
        generation=moment.generation,
        staged=moment.staged,
    )


class GetGeneration(InProject):
    generation: GenerationNumber
    limit: PageSize = 100
    offset: Offset = 0


class GenerationDetail(Staged, GenerationHeader):
    changes: list[ChangeDetail]
    limit: int
    offset: int


@operation(f"GET {MEMORY}/changelog/{{generation}}", READ, example={"generation": 1})
async def get_generation(call: Call, request: GetGeneration) -> GenerationDetail:
    """What one generation changed, field by field, with word-level diffs."""
    moment = await (await Project.of(call, request)).read(request.generation)
    changelog = Changelog(moment)
    if request.generation not in changelog.generations():
        raise NotFound(
            "There is no such generation.", code="generation_not_found", field="generation"
        )
    page, size = changelog.touched_by(request.generation, request.offset, request.limit)
    summaries = [changelog.summary(request.generation, each) for each in page]
    return GenerationDetail(
        **vars(_header(moment, request.generation, size)),
        changes=await asyncio.to_thread(lambda: list(map(in_detail, summaries, page))),
        limit=request.limit,
        offset=request.offset,
        staged=moment.staged,
    )


def _header(moment: Moment, generation: int, size: int) -> GenerationHeader:
    commit, first_position, link = moment.view.generations[generation - 1]
    return GenerationHeader(
        generation=generation,
        committed_at=commit.at,
        size=size,
        actor=commit.actor,
        conversation=commit.source.conversation if commit.source else None,
        turn=commit.source.turn if commit.source else None,
        first_position=first_position,
        last_position=commit.position,
        **link._asdict(),
    )
