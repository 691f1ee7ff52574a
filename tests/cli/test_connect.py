import json
import os
import pty
import subprocess
import termios
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from ian_cli import credentials
from ian_cli.agents import jsonc
from ian_cli.agents.connecting import chain_named_after
from ian_cli.agents.hosts import HOSTS
from tests.support.processes import eventually
from tests.support.servers import COMMAND

JSON = st.recursive(
    st.none() | st.integers() | st.text('a/*",}\\\n é', max_size=6),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("ab/", max_size=2), inner),
    max_leaves=6,
)


def files_under(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_the_key_goes_only_in_a_private_file_that_git_ignores(shell):
    for client in HOSTS:
        shown = shell.connect(client).stdout
        assert f"--agent={client}" in shown and shell.api.key not in shown
    written = files_under(shell.home.parent)
    key_file = credentials.file()
    assert [file for file, text in written.items() if shell.api.key.encode() in text] == [key_file]
    assert key_file.stat().st_mode & 0o077 == 0
    subprocess.run(["git", "init", "--quiet", shell.home], check=True)
    subprocess.run(["git", "-C", shell.home, "check-ignore", "--quiet", key_file], check=True)

    for client in HOSTS:
        shell.connect(client)
    assert files_under(shell.repository).items() <= written.items()


def test_a_saved_key_goes_only_to_its_own_server_and_chain(shell, monkeypatch, closed_url):
    shell.connect("cursor")
    narrow = shell.api.post("/v1/chains", chain_key="other")["api_key"]
    monkeypatch.setenv("IANAGENTS_API_KEY", narrow)
    shell.connect("cursor", "--chain", "other")
    assert "could not be created" in shell.connect("cursor", "-c", "third", status=1).stderr
    monkeypatch.delenv("IANAGENTS_API_KEY")
    assert credentials.find("project").api_key == shell.api.key
    assert credentials.find("other").api_key == narrow
    monkeypatch.setenv("IANAGENTS_URL", closed_url)
    assert credentials.find("project") == (closed_url, "")


def test_folders_of_one_name_share_nothing_by_chance(shell, monkeypatch, closed_url):
    shell.connect("cursor")
    (namesake := shell.home / "project").mkdir()
    monkeypatch.chdir(namesake)
    assert "--chain project to share" in shell.connect("cursor", status=1).stderr
    elsewhere = shell.connect("cursor", "--chain=project", "--url", closed_url, status=1)
    assert "would be moved" in elsewhere.stderr and not files_under(namesake)
    shell.connect("cursor", "--chain=project")


def test_a_clone_moves_a_chain_to_another_server_only_when_told_to(shell, closed_url):
    credentials.save("work", earlier := credentials.Credentials(closed_url, "iak_earlier"))
    shell.write(".ianagents.toml", 'chain = "work"')
    assert "--move" in shell.connect("cursor", "--url", shell.api.url, status=1).stderr
    shell.connect("cursor", "--url", shell.api.url, "--chain=other")
    assert credentials.server_of("work") == credentials.server_of("*") == earlier.url
    shell.connect("cursor", "--url", shell.api.url, "--chain=work", "--move")
    assert credentials.server_of("work") == credentials.server_of("*") == shell.api.url


def test_chains_asks_with_the_key_of_this_repository(shell, monkeypatch):
    shell.connect("cursor")
    credentials.save("later", credentials.Credentials(shell.api.url, "iak_of_another_repository"))
    monkeypatch.delenv("IANAGENTS_API_KEY")
    assert "/project" in shell.run("chains").stdout


def test_a_dry_run_or_a_wrong_key_changes_nothing(shell, monkeypatch):
    assert "+chain = " in shell.connect("claude-code", "--dry-run").stdout
    monkeypatch.setenv("IANAGENTS_API_KEY", "iak_wrong")
    shell.connect("claude-code", status=1)
    assert not files_under(shell.home.parent)


def test_the_home_folder_is_never_taken_for_the_repository(offline, monkeypatch):
    (offline.home / ".git").mkdir()
    (offline.home / "My shop").mkdir()
    monkeypatch.chdir(offline.home / "My shop")
    assert '+chain = "My-shop"' in offline.connect("codex", "--dry-run").stdout
    monkeypatch.chdir(offline.home)
    assert "in a repository" in offline.connect("codex", status=1).stderr


@pytest.mark.parametrize(
    ("folder", "chain"),
    [("cafe\u0301", "café"), ("हिन्दी", "हिन्दी"), ("@acme", "acme"), ("x" * 200, "x" * 128)],
)
def test_a_chain_named_after_its_folder_is_one_that_the_server_takes(offline, folder, chain):
    assert chain_named_after(folder) == chain


def test_at_a_terminal_it_asks_for_the_key_and_does_not_show_it(shell):
    ours, theirs = pty.openpty()
    connecting = subprocess.Popen(
        [COMMAND, "connect", "cursor"],
        env=shell.bare_environment | {"IANAGENTS_URL": shell.api.url},
        stdin=theirs,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    eventually(lambda: not termios.tcgetattr(theirs)[3] & termios.ECHO)
    os.write(ours, f"{shell.api.key}\n".encode())
    assert connecting.wait(60) == 0 and shell.api.key in credentials.file().read_text()
    os.close(ours)
    os.close(theirs)


def test_comments_layout_links_and_other_servers_are_kept(shell):
    before = (
        '\ufeff// Mine\r\n{ // top\r\n\t"servers": { /* } */\r\n'
        '\t\t"db": {"url": "http://x/*y", "token": "hunter2"}, // keep\r\n\t},\r\n}'
    )
    shared = shell.write("dotfiles/mcp.json", before)
    shared.chmod(0o640)
    (shell.repository / ".vscode").mkdir()
    (shell.repository / ".vscode/mcp.json").symlink_to(shared)
    assert "hunter2" not in shell.connect("vscode").stdout
    after = shell.read("dotfiles/mcp.json")
    remaining = iter(after)
    assert all(character in remaining for character in before)
    assert "\n" not in after.replace("\r\n", "") and shared.stat().st_mode & 0o777 == 0o640
    assert list(jsonc.loads(after[1:])["servers"]) == ["ianagents", "db"]


@pytest.mark.parametrize(
    "before",
    [
        '# Mine\nmodel = "o"  # why\n\n[mcp_servers.db] # keep\ncommand = "db"\n\n[tui]\nx = 1',
        'mcp_servers = { db = { command = "db" } } # keep\n',
        '[mcp_servers]\ndb.command = "db" # keep\n',
        '[mcp_servers.db] # keep\ncommand = "db"\n[mcp_servers.ianagents]\nurl = "http://old"\n',
    ],
)
def test_codex_settings_keep_their_meaning_and_comments(shell_with_mcp, before):
    shell = shell_with_mcp
    shell.write(".codex/config.toml", before)
    shell.write("AGENTS.md", "# Rules\n\nBe kind.")
    shell.connect("codex")
    shell.connect("codex", "--agent", "reviewer")
    after, expected = tomllib.loads(shell.read(".codex/config.toml")), tomllib.loads(before)
    ours = expected["mcp_servers"]["ianagents"] = after["mcp_servers"]["ianagents"]
    assert after == expected and "# keep" in shell.read(".codex/config.toml")
    assert ours["args"] == ["mcp", "--chain=project", "--agent=reviewer"] and "url" not in ours
    assert shell.read("AGENTS.md").startswith("# Rules\n\nBe kind.\n\n")
    assert shell.read("AGENTS.md").count("## Memory") == 1


@pytest.mark.parametrize(
    ("client", "name", "content", "cause"),
    [
        ("cursor", ".cursor/mcp.json", '{\n"a": }', "line 2 is not JSON"),
        ("cursor", ".cursor/mcp.json", "[]", "JSON object"),
        ("cursor", ".cursor/mcp.json", '{"mcpServers": []}', "should be an object"),
        ("cursor", ".cursor/mcp.json", '{"a": 1, "a": 2}', "appears twice"),
        ("cursor", ".cursor/mcp.json", "{}".encode("utf-16"), "not UTF-8"),
        ("vscode", ".vscode/mcp.json", '{"servers": {"ianagents": {/* x */}}}', "would be lost"),
        ("claude-code", ".mcp.json", "{} // mine", "no comments"),
        ("claude-code", ".claude/settings.local.json", '{"hooks": []}', "hooks"),
        ("codex", ".codex/config.toml", "a = ", "not TOML"),
        ("codex", ".codex/config.toml", 'mcp_servers.db.command = "db"\nmodel = "o"', "[headers]"),
    ],
)
def test_a_file_that_cannot_be_kept_is_refused(offline, client, name, content, cause):
    file = offline.write(name, content)
    message = offline.connect(client, status=1).stderr
    assert name in message and cause in message
    assert list(files_under(offline.home.parent)) == [file]


def test_hooks_are_added_changed_and_removed_beside_the_users_own(shell):
    own = {"matcher": "Bash", "hooks": [{"type": "command", "command": "make lint"}]}
    file = shell.write(".claude/settings.local.json", json.dumps({"hooks": {"PostToolUse": [own]}}))
    shell.connect("claude-code")
    shell.connect("claude-code", "--audit")
    hooks = json.loads(file.read_text())["hooks"]
    assert len(hooks["SessionStart"]) == 1 and hooks["PostToolUse"] == [own, *hooks["SessionStart"]]
    shell.connect("claude-code", "--no-hooks")
    hooks = json.loads(file.read_text())["hooks"]
    assert {event: groups for event, groups in hooks.items() if groups} == {"PostToolUse": [own]}


@given(st.dictionaries(st.text("ab/", max_size=2), JSON), JSON, st.sampled_from([None, 2, "\t"]))
def test_setting_a_member_changes_no_other(document, value, indent):
    document["a"] = document["a"] if isinstance(document.get("a"), dict) else {}
    text = json.dumps(document, indent=indent).replace("\n", ' // "note",\n')
    after = jsonc.with_member(f"/* {{ */{text}", ["a", "ours"], value)
    assert jsonc.loads(after) == document | {"a": document["a"] | {"ours": value}}
    assert after.count('// "note",') == text.count('// "note",')


async def test_two_clients_share_one_memory_through_the_bridge(shell_with_mcp):
    shell = shell_with_mcp
    shell.connect("cursor")
    shell.connect("claude-desktop")

    def bridge(file, mode):
        (entry,) = json.loads(file.read_text())["mcpServers"].values()
        return Client(StdioServerParameters(**entry, env=shell.bare_environment), mode=mode)

    async with bridge(shell.repository / ".cursor/mcp.json", "auto") as cursor:
        saved = await cursor.call_tool("ianagents_append", {"content": "Le café ouvre à 8 h."})
        assert not saved.is_error and cursor.protocol_version == "2026-07-28"
    async with bridge(next(shell.home.rglob("claude_desktop_config.json")), "legacy") as desktop:
        found = await desktop.call_tool("ianagents_recall", {"query": "cafe"})
        assert "ouvre à 8 h" in found.content[0].text and "ianagents_recall" in desktop.instructions
    assert [thought["agent_id"] for thought in shell.api.everything()] == ["cursor"]


def test_the_bridge_answers_each_request_while_the_server_is_down(offline, closed_url):
    lines = 'nonsense\n{"method": "notifications/initialized"}\n{"id": 7, "method": "ping"}\n'
    settings = offline.bare_environment | {"IANAGENTS_URL": closed_url, "IANAGENTS_API_KEY": "k"}
    output = subprocess.check_output(
        [COMMAND, "mcp", "-c", "x"], input=lines.encode(), env=settings
    )
    errors = {reply["id"]: reply["error"] for reply in map(json.loads, output.splitlines())}
    assert errors.keys() == {None, 7} and "No reply from" in errors[7]["message"]
