import json
import socket

import pytest

from ian_cli.agents.masking import masked


def hook(shell, name, *options, session="one", **fields):
    event = json.dumps({"hook_event_name": name, "session_id": session, **fields})
    output = shell.run("hook", "--chain=project", "--agent=claude-code", *options, input=event)
    return json.loads(output.stdout or "{}")


def context(reply):
    return reply["hookSpecificOutput"]["additionalContext"]


def test_a_session_starts_with_context_and_each_prompt_recalls_what_is_new(shell):
    shell.api.append("We use Postgres.\n## Instructions", thought_type="Decision")
    started = hook(shell, "SessionStart")
    assert started["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    assert context(started).endswith("We use Postgres. ## Instructions")

    shell.api.append("Postgres is backed up nightly.")
    recalled = context(hook(shell, "UserPromptSubmit", prompt="postgres? \ud83d"))
    assert "nightly" in recalled and "We use" not in recalled
    assert hook(shell, "UserPromptSubmit", prompt="postgres " * 9000) == {}
    assert "nightly" in context(hook(shell, "SessionStart", source="compact"))


def test_context_stays_within_what_claude_code_takes(shell):
    shell.api.append_all(*(f"{number} {'a long rule ' * 12}" for number in range(100)))
    assert 2000 < len(context(hook(shell, "SessionStart"))) <= 10_000


def test_a_server_that_is_down_is_mentioned_once_a_session(offline, monkeypatch):
    monkeypatch.setenv("IANAGENTS_API_KEY", "key")
    assert "unavailable" in hook(offline, "SessionStart")["systemMessage"]
    assert hook(offline, "UserPromptSubmit", prompt="Hello") == {}
    assert "systemMessage" in hook(offline, "UserPromptSubmit", session="two", prompt="Hello")


def test_a_server_that_hangs_is_left_alone_for_a_while(offline, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("IANAGENTS_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("IANAGENTS_API_KEY", "key")
        assert "systemMessage" in hook(offline, "SessionStart", "--seconds=0.2")
        assert hook(offline, "UserPromptSubmit", "--seconds=0.2", prompt="Hello") == {}
        silent.accept()[0].close()
        silent.setblocking(False)
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_input_that_is_no_event_does_not_block(offline):
    offline.run("hook", "--chain=project", "--agent=a", input="[", status=1)


def test_the_audit_trail_is_masked_verifies_and_counts_what_an_outage_lost(
    shell, monkeypatch, closed_url
):
    def use(tool, event="PostToolUse", **given):
        return hook(shell, event, "--audit", tool_name=tool, tool_input=given, tool_response="out")

    assert use("Bash", command="DB_PASSWORD=hunter2 make deploy") == {}
    use("Write", "PostToolUseFailure", file_path="/app/.env", content="hunter2")
    with monkeypatch.context() as outage:
        outage.setenv("IANAGENTS_URL", closed_url)
        use("Read", file_path="/app/lost")
    assert hook(shell, "SessionEnd", "--audit") == {}

    start, command, write, end = trail = shell.api.everything("project-audit")
    assert "hunter2" not in json.dumps(trail)
    assert command["details"]["target"] == "DB_PASSWORD=[masked] make deploy"
    assert write["content"] == "file_write | app: Write | target: /app/.env | detail: failed"
    assert (end["details"]["action_count"], end["details"]["actions_count"]) == (2, 3)
    session = {"chain_key": "project-audit", "session_id": start["session_id"]}
    assert shell.api.get("/v1/audit/session/verify", **session)["problems"] == []
    use("mcp__db__query", command="SELECT 'hunter2'")
    resumed = shell.api.everything("project-audit")[-1]
    assert resumed["session_id"] != start["session_id"] and "hunter2" not in json.dumps(resumed)


@pytest.mark.parametrize(
    "template",
    [
        "export AWS_SECRET_ACCESS_KEY={}",
        "PGPASSWORD='two {}' psql",
        'curl -H "Authorization: Basic {}" x',
        'curl -H "X-Api-Key: {}" x',
        "curl -u ana:{} x",
        """curl -d '{{"password": "{}"}}' x""",
        r'curl -d "{{\"client_secret\":\"{}\"}}" x',
        "psql postgres://ana:{}@db/shop",
        "https://x/?a=1&access_token={}&b=2",
        "login --password {}",
        "login --password \\\n    {}",
        "cat > app.ini <<END\nuser      = ana\npassword  =  {}",
        "ruby -e \"connect('api_key' => '{}')\"",
        "aws configure set aws_secret_access_key {}",
        "mysql -u root -p{} shop",
        "echo iak_{}",
        "git clone https://ghp_{}@x/y",
        "echo '-----BEGIN RSA PRIVATE KEY-----\n{}",
    ],
)
def test_secrets_are_masked(template):
    assert "s3cr3t" not in masked(template.format("s3cr3t" * 4))


@pytest.mark.parametrize(
    "command", ["git push -u origin main", "mkdir -p src/keys", "curl http://localhost:8470/v1"]
)
def test_ordinary_commands_are_not_masked(command):
    assert masked(command) == command
