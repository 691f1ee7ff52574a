import json
import os
import subprocess
import sys

import pytest

from ian_memory.server.operations import VERSION
from ian_server.services import SERVICES
from tests.chains.test_damage import DAMAGED, UNREADABLE

HOSTILE = "Use \x1b]0;title\x07\x1b[2J\x9b31m[red]rye[/red] :smile: \u202eflour\r\nsecond\rline"


@pytest.fixture(autouse=True)
def bound(offline):
    offline.write(".ianagents.toml", 'chain = "project"\n')


def test_what_is_remembered_is_recalled_logged_and_counted(shell, monkeypatch):
    monkeypatch.chdir(shell.write("src/main.py", "").parent)
    saved = shell.run("remember", "We use", "Postgres.", "--type", "decision", "--tag", "db")
    assert "Saved in the new chain project" in saved.stdout
    assert "Already known" in shell.run("remember", "We use Postgres", "--type=Decision").stdout
    shell.run("remember", "-", input="\ufeffDeploys are on Tuesdays.\n")

    assert "Decision  by cli  #db" in shell.run("recall", "postgres").stdout
    answer = json.loads(shell.run("recall", "deploys", "--json").stdout)
    assert answer["thoughts"][0]["content"] == "Deploys are on Tuesdays."
    assert "Postgres" not in shell.run("log", "-n", 1).stdout
    assert "Tuesdays" not in shell.run("log", "--tag", "db").stdout
    assert shell.run("chains").stdout.splitlines()[1].split()[:2] == ["default/project", "2"]


def test_a_damaged_chain_is_not_shown_as_empty_or_left_out(shell, server):
    uuids = [shell.api.post("/v1/chains", chain_key=name)["project_uuid"] for name in "ab"]
    for statement, uuid in zip((DAMAGED[0], UNREADABLE[0]), uuids, strict=True):
        server.sql(statement, uuid)
    shown = shell.run("chains")
    server.sql("DELETE FROM chains WHERE uuid = ANY($1)", uuids)
    assert shown.stdout.splitlines()[1].split() == ["default/a", "damaged"]
    assert f"{uuids[1]} is damaged" in shown.stderr


def test_log_pages_and_hides_what_is_superseded(shell):
    first, *_ = shell.api.append_all(*(f"Fact {number}" for number in range(130)))
    shell.api.supersede(first["uuid"], "Corrected")
    lines = shell.run("log", "-n", 0, "--json").stdout.splitlines()
    assert [json.loads(line)["id"] for line in lines] == list(range(131, 1, -1))
    assert "(superseded)" in shell.run("log", "-n", 0, "--all").stdout


def test_stored_text_cannot_drive_the_terminal(shell):
    shell.api.append(HOSTILE, tags=["a\x1b[1m\nb"], agent_id="x\x07", thought_type="\x1b[5mOdd")
    for command in (["log"], ["recall", "rye"]):
        shown = shell.run(*command).stdout
        assert all(character.isprintable() for character in shown.replace("\n", ""))
        assert r"\u001b[2J\u009b31m[red]rye[/red] :smile:" in shown
        assert all(line.startswith("    ") for line in shown.strip().splitlines()[1:])
    as_json = shell.run("log", "--json").stdout
    assert as_json.strip().isprintable() and json.loads(as_json)["content"] == HOSTILE


def test_mistakes_get_a_message(shell, monkeypatch, closed_url):
    assert "Did you mean Decision" in shell.run("remember", "x", "--type=Decison", status=1).stderr
    assert "nowhere" in shell.run("log", "--chain", "nowhere", status=1).stderr
    os.mkfifo("piped.csv")
    assert "Save it as a file" in shell.run("import", "piped.csv", status=1).stderr
    monkeypatch.setenv("IANAGENTS_URL", closed_url)
    assert "ianagents serve" in shell.run("chains", status=1).stderr
    monkeypatch.delenv("IANAGENTS_API_KEY")
    assert "no API key" in shell.run("chains", status=1).stderr
    (shell.repository / ".ianagents.toml").unlink()
    assert "--chain" in shell.run("log", status=1).stderr


def test_the_command_starts_without_the_server_or_heavy_libraries():
    script = "import sys, ian_cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"ian_memory", "ian_server", "pydantic", "numpy", "httpx", "asyncio"} & set(loaded)


def test_calling_the_server_loads_no_other_command_line(closed_url):
    script = "import sys, ian_cli.main as m; m.app(standalone_mode=False); print(*sys.modules)"
    env = os.environ | {"IANAGENTS_URL": closed_url, "IANAGENTS_API_KEY": "k"}
    command = [sys.executable, "-c", script, "chains"]
    loaded = subprocess.run(command, env=env, capture_output=True, text=True).stdout.split()
    assert "httpx" in loaded and not {"click", "pygments", "rich"} & set(loaded)


def test_the_version_and_the_services_are_shown(offline):
    assert offline.run("--version").stdout == f"{VERSION}\n"
    assert all(name in offline.run("run", "--help").stdout for name in SERVICES)
