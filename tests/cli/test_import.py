import json
from pathlib import Path

import pytest

SAMPLES = sorted(Path(__file__).with_name("samples").iterdir())


def imported(shell, *arguments, chain="project", status=0):
    result = shell.run("import", "--chain", chain, "--json", *arguments, status=status)
    return json.loads(result.stdout.splitlines()[-1]) | {"errors": result.stderr.splitlines()}


def test_a_second_run_adds_nothing_and_a_dry_run_writes_nothing(shell):
    assert imported(shell, *SAMPLES, "--dry-run")["added"] == 19
    assert shell.api.get("/v1/chains")["chains"] == []
    first = imported(shell, *SAMPLES)
    assert (first["added"], first["unused_fields"]) == (19, ["metadata"])
    assert shell.api.search(text="Postgres", until="2026-03-21") == [
        "We use Postgres 18, in Frankfurt."
    ]
    size = shell.api.get("/v1/chains/project/status")["size"]
    again = imported(shell, *reversed(SAMPLES), "--tag", "again")
    assert (again["added"], again["already_there"]) == (0, 19)
    assert shell.api.get("/v1/chains/project/status")["size"] == size


def test_a_file_that_grew_adds_only_what_is_new_and_revives_nothing(shell):
    rows = [f"Fact {number}" for number in range(300)]
    imported(shell, shell.write("facts.csv", "\n".join(["text", *rows, "Fact 9"])))
    wrong, old, secret = (thought["uuid"] for thought in shell.api.everything()[:3])
    shell.api.supersede(wrong, "Corrected")
    shell.api.post(f"/v1/thoughts/{old}/archive")
    with shell.api.using(shell.api.token) as admin:
        admin.delete(f"/v1/thoughts/{secret}")

    grown = shell.write("renamed.csv", "\n".join(["text", "First", "Fact 9", *rows, "Last"]))
    tally = imported(shell, grown)
    assert (tally["added"], tally["already_there"]) == (2, 300)
    assert tally["left_out"] == {"thoughts that were erased from this chain": 1}
    assert [thought["content"] for thought in shell.api.everything()[-2:]] == ["First", "Last"]


def test_each_bad_record_is_reported_and_can_be_brought_in_later(shell):
    rows = [
        "text,date,type,importance",
        "Good,21/03/2026,,",
        "Unclear,01/02/2026,,",
        "Misspelt,,Decison,",
        "Too much,,,7",
        ",2026-03-21,,",
        f"{'x' * 300_000},,,",
        "Hostile,\x1b[2J[red],,",
    ]
    file = shell.write("rows.csv", "\n".join(rows))
    tally = imported(shell, file, status=1)
    assert (tally["added"], tally["failed"]) == (1, 6)
    causes = ["--date-order", "Decision?", "importance", "no content", "262144", "[2J[red]"]
    for number, (error, cause) in enumerate(zip(tally["errors"], causes, strict=True), 3):
        assert f"rows.csv: line {number}: " in error and cause in error and error.isprintable()
    assert imported(shell, file, "--date-order", "dmy", status=1)["added"] == 1
    assert shell.api.everything()[-1]["occurred_at"].startswith("2026-02-01")


@pytest.mark.parametrize("export", ["traverse.json", "memory.md", "context.md"])
def test_the_servers_own_exports_come_back(shell, export):
    api = shell.api
    api.append("Two\n\n## 9. lines\n> quoted", agent_id="a (b)", thought_type="LessonLearned")
    api.append("Dated", occurred_at="2020-02-03T04:05:06Z", tags=["x", "peer:ana"], importance=0.9)
    api.supersede(api.append("Wrong")["uuid"], "Right")
    chain = {"chain_key": "project"}
    text = {
        "traverse.json": json.dumps(api.post("/v1/thoughts/traverse", **chain), indent=2),
        "memory.md": api.get("/v1/memory-markdown", **chain, include_superseded=True),
        "context.md": api.get("/v1/recent-context", **chain),
    }[export]
    assert imported(shell, file := shell.write(export, text), chain="copy")["added"] == 3

    def essence(name):
        exact = export != "context.md"
        return {
            t["content"]: (
                (t["thought_type"], t["agent_id"], t["importance"], exact and t["tags"]),
                (t["occurred_at"] or t["created_at"])[: None if exact else 10],
            )
            for t in api.everything(name)
            if not t["superseded_by"]
        }

    assert essence("copy") == essence("project")
    if export != "context.md":
        assert imported(shell, file)["added"] == 0
