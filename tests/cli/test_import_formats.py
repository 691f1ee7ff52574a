import io
import json
import zipfile
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ian_cli.importing.dates import parse_date
from ian_cli.importing.files import read_file
from ian_cli.importing.records import Mapper, Record, Unreadable

SAMPLES = Path(__file__).with_name("samples")
TABLE = (SAMPLES / "notes.csv").read_text()


def read(name, content=None, columns=None):
    """The thoughts, and the causes of what could not be read."""
    content = (SAMPLES / name).read_bytes() if content is None else content
    file = io.BytesIO(content if isinstance(content, bytes) else content.encode())
    mapper = Mapper("import", [], None, columns or {})
    items = list(read_file(file, name, None, "utf-8-sig", mapper))
    faults = [f"{each.place}: {each.cause}" for each in items if isinstance(each, Unreadable)]
    return [mapper.thought(each) for each in items if isinstance(each, Record)], faults


def fields(result, *names):
    thoughts, faults = result
    assert not faults
    return [tuple(thought.get(name) for name in names) for thought in thoughts]


def test_notes_keep_their_headings_introductions_and_dates():
    earlier, review = "2026-01-05T00:00:00.000Z", "2026-03-21T00:00:00.000Z"
    assert fields(read("CLAUDE.md"), "content", "occurred_at") == [
        ("The shop is written in Go,\nand served from Frankfurt.", earlier),
        ("Never: Push to main", earlier),
        ("Never: Edit generated files\n- not even `api.pb.go`", earlier),
        ("2026-03-21 Review: Run the tests with:\n```sh\n# all of them\nmake test\n```", review),
        ("2026-03-21 Review: Avoid these: Global state", review),
        ("2026-03-21 Review: Avoid these: Sleeping in tests", review),
    ]
    assert read("CLAUDE.md")[0][0]["tags"] == ["rules", "shop"]


def test_notes_lose_neither_a_rule_written_as_a_heading_nor_the_address_of_a_link():
    notes = "# Shop\n## Never push to main\n## Empty\n## Docs\nSee [it].\n\n[it]: https://x.example"
    assert fields(read("x.md", notes), "content") == [
        ("Shop: Never push to main",),
        ("Shop > Docs: See [it].",),
        ("Shop > Docs: [it]: https://x.example",),
    ]


@pytest.mark.parametrize("name", ["x.json", "x.jsonl"])
@pytest.mark.parametrize(
    "document",
    [
        {"entities": ["Ana", {"name": "Bo"}], "Text": "Kept"},
        {"text": "Kept", "relations": [], "results": []},
        [{"text": "Kept", "results": ["passed"]}],
        {"results": ["passed", 1], "text": "Kept"},
        {"memories": ["Kept"]},
        {"message": "OK", "results": [{"memory": "Kept", "entities": ["Ana"]}], "relations": None},
    ],
)
def test_a_record_that_has_a_list_is_not_taken_for_a_list_of_records(name, document):
    assert fields(read(name, json.dumps(document)), "content") == [("Kept",)]


def test_a_table_gives_its_fields():
    assert read("notes.csv")[0][0] == {
        "content": "We use Postgres 18, in Frankfurt.",
        "occurred_at": "2026-03-21T00:00:00.000Z",
        "thought_type": "Decision",
        "tags": ["db", "hosting"],
        "importance": 0.8,
        "agent_id": "import",
    }
    named = read("x.csv", "Résumé;text\nHello;no\n", columns={"content": "résumé"})
    assert fields(named, "content") == [("Hello",)]


def test_each_user_of_mem0_becomes_a_peer():
    assert fields(read("mem0.json"), "tags", "occurred_at") == [
        (["food", "peer:ana"], "2025-07-20T08:30:36.275Z"),
        (["peer:bo"], "2025-07-20T08:30:36.275Z"),
    ]
    graph = {"relations": [{"source": "ana", "relationship": "lives_in", "destination": "porto"}]}
    assert fields(read("x.json", json.dumps(graph)), "content") == [("ana lives in porto",)]


def test_the_mcp_servers_graph_becomes_facts():
    assert fields(read("memory.json"), "content", "concepts") == [
        ("Zoë (person)", ["Zoë"]),
        ("Zoë: Speaks Dutch", ["Zoë"]),
        ("Zoë: Leads billing", ["Zoë"]),
        ("Zoë works at Acme", ["Zoë", "Acme"]),
    ]


def test_zipped_chats_give_what_was_said_on_the_branch_that_was_kept():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.write(SAMPLES / "chatgpt.json", "export/conversations-000.json")
        packed.write(SAMPLES / "claude.json", "export/conversations-001.json")
        packed.writestr("__MACOSX/export/._conversations-000.json", b"\0\5")
    result = read("export.zip", archive.getvalue())
    assert fields(result, "agent_id", "content", "occurred_at", "session_id") == [
        ("user", "Which bird is this?", "2023-11-14T22:13:20.500Z", "c1"),
        ("chatgpt", "A heron.", "2023-11-14T22:13:40.250Z", "c1"),
        ("user", "Name the service.", "2025-02-01T10:00:01.123Z", "c2"),
        ("claude", "Call it Ledger.", "2025-02-01T10:00:05.000Z", "c2"),
    ]


@pytest.mark.parametrize("name", sorted(file.name for file in SAMPLES.iterdir()))
def test_a_file_saved_on_windows_reads_like_the_clean_one(name):
    saved = "\ufeff" + (SAMPLES / name).read_text().replace("\n", "\r\n") + "\r\n"
    assert read(name, saved) == read(name)


@pytest.mark.parametrize(
    "saved",
    [
        "Notes\nExported by Ana, March\n\n" + TABLE,
        "Notes,,,,\n" + TABLE.replace("\n", "\n,,,,\n\n"),
        "sep=;\n"
        + TABLE.replace(", ", "§").replace(",", ";").replace("§", ", ").replace("0.", "0,"),
        TABLE.replace(", ", "§").replace(",", "\t").replace("§", ", "),
        TABLE.replace("date,content", " Created At ,TEXT").replace("0.25", "25%"),
        TABLE.replace("2026-03-21", "21.03.2026").replace(",,", ",NULL,"),
    ],
)
def test_a_table_from_a_spreadsheet_reads_like_the_clean_one(saved):
    assert read("notes.csv", saved) == read("notes.csv")


@pytest.mark.parametrize(
    ("name", "content", "taken", "cause"),
    [
        ("x.csv", "a,b\n1,2\n", 0, "--column content=NAME"),
        ("x.csv", "date,type\nMonday,Fact\nTuesday,Idea\n", 0, "--column content=NAME"),
        ("x.csv", "Use Go,Idea\nUse Git,Note\nUse Vim,Idea\n", 0, "Add a header"),
        ("x.csv", "2026-03-21,Use Git,Note\n2026-03-22,Use Vim,Idea\n", 0, "Add a header"),
        ("x.csv", "text,Text\n1,2\n", 0, "twice"),
        ("x.csv", "text\nOne, two\nThree\n", 1, "line 2: it has more cells"),
        ("x.csv", 'text,tags\nOne,\n"Two,\nThree,\n', 1, "line 3: a quotation mark"),
        ("x.csv", "text\ncafé\n".encode("cp1252"), 0, "--encoding"),
        ("x.md", "Hello".encode("utf-16-le"), 0, "--encoding"),
        ("x.jsonl", '{"text": "a"}\n{"text"\n{"text": "b"}\n', 2, "line 2: not JSON"),
        ("x.json", '[{"text": "a"}, 7]', 1, "record 2: it is neither"),
        ("x.json", '{"results": [{"memory": "a"}, {"mem', 1, "cut short, after record 1"),
        ("x.json", '[{"current_node": "a", "mapping": {"a": {"parent": "a"}}}]', 0, "lead back"),
        ("x.json", '[{"chat_messages": [7]}]', 0, "record 1, message 1"),
        ("x.zip", "no archive", 0, "not a zip"),
        ("x.xlsx", "?", 0, "--format"),
    ],
)
def test_what_cannot_be_read_is_named_with_its_cause(name, content, taken, cause):
    thoughts, (fault,) = read(name, content)
    assert len(thoughts) == taken and cause in fault


def test_json_and_json_lines_are_told_apart_whatever_their_names():
    assert read("x.jsonl", (SAMPLES / "claude.json").read_text()) == read("claude.json")
    assert read("x.jsonl", (SAMPLES / "memory.json").read_text()) == read("memory.json")


def test_half_an_emoji_does_not_end_a_long_document():
    contents = ["\U0001f600\\ud83d \ud83d.\ude00" * 3000] * 3
    expected = "\U0001f600\\ud83d \ufffd.\ufffd" * 3000
    assert fields(read("x.json", json.dumps(contents)), "content") == [(expected,)] * 3


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-21T15:30:00+01:00",
        "2026/03/21 14:30",
        "3/21/2026 2:30 PM",
        "21/03/26 14:30:00",
        "Sat, 21 Mar 2026 09:30:00 -0500",
        "March 21st, 2026 at 2:30pm",
        "21-Mar-26 14:30",
        "2026-03-21 14:30:00 UTC",
        "2026-03-21 14.30",
        "21.03.2026 14.30.00",
        "14:30 21.03.26",
        "202603211430",
        "20260321143000",
        "1774103400",
        "1774103400000",
    ],
)
def test_dates_are_read_in_their_usual_spellings(spelling):
    assert parse_date(spelling, None) == "2026-03-21T14:30:00.000Z"


@pytest.mark.parametrize(
    "spelling", ["46102", "2026-02-30", "March 2026", "3/21/26 9:00 EST", "3d"]
)
def test_what_is_no_certain_date_is_refused(spelling):
    with pytest.raises(ValueError, match="is not a date"):
        parse_date(spelling, None)


def test_a_short_year_between_dashes_may_come_first():
    with pytest.raises(ValueError, match="ymd"):
        parse_date("26-03-21", None)
    assert parse_date("26-03-21", "ymd").startswith("2026-03-21")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.csv", "Date,Time,Note\n21/03/2026,2:30 PM,Hi"),
        ("x.md", "---\ndate: 2026-03-21 14:30 # UTC\n---\nHi"),
        ("x.json", f'[{{"id": {2**64 - 1}, "text": "Hi", "time": 1774103400.0}}]'),
    ],
)
def test_a_time_is_kept_whatever_stands_beside_it(name, content):
    assert fields(read(name, content), "occurred_at") == [("2026-03-21T14:30:00.000Z",)]


@given(
    st.dates(date(1990, 1, 1), date(2060, 1, 1)),
    st.sampled_from([("%d/%m/%Y", "dmy"), ("%m/%d/%Y", "mdy"), ("%m-%d-%y", "mdy")]),
)
def test_a_date_is_never_guessed(day, style):
    pattern, order = style
    assert parse_date(day.strftime(pattern), order).startswith(day.isoformat())
    try:
        assert parse_date(day.strftime(pattern), None).startswith(day.isoformat())
    except ValueError as error:
        assert day.day <= 12 and "--date-order" in str(error)
