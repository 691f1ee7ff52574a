"""The clients themselves read what `connect` wrote. They run offline, in a home of their own."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.manual import aimed_at, examples
from tests.support.processes import ROOT, missing
from tests.support.servers import COMMAND

HOSTS = ROOT / ".tools/hosts/node_modules"
NODE = ROOT / ".tools/node/bin"


@pytest.fixture
def shell(shell_with_mcp):
    if not HOSTS.exists():
        missing("Run .ci/install-agent-hosts to test against Claude Code and Codex.")
    subprocess.run(["git", "init", "--quiet"], check=True)
    return shell_with_mcp


@pytest.fixture
def run(shell, closed_url):
    def run(*command, **settings):
        environment = shell.bare_environment | settings
        environment["PATH"] = f"{NODE}:{environment['PATH']}"
        environment |= {
            "HTTPS_PROXY": closed_url,
            "HTTP_PROXY": closed_url,
            "NO_PROXY": "127.0.0.1",
        }
        ended = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=200
        )
        assert ended.returncode == 0, ended
        return ended.stdout

    return run


class ScriptedClaude(BaseHTTPRequestHandler):
    """Calls each tool of the server's `script` in turn, and then says that it is done."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        block, reason = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": "Done."}
        if request.get("tools") and self.server.script:
            name, arguments = self.server.script.pop(0)
            block = {"type": "tool_use", "id": f"toolu_{name}", "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
            reason = "tool_use"
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{len(self.server.requests)}", "role": "assistant", "content": []}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for kind, fields in {
            "message_start": {"message": message | {"model": request["model"], "usage": usage}},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": reason}, "usage": usage},
            "message_stop": {},
        }.items():
            data = json.dumps({"type": kind, **fields})
            self.wfile.write(f"event: {kind}\ndata: {data}\n\n".encode())


def test_claude_code_is_given_memory_saves_to_it_and_is_audited(shell, run):
    shell.connect("claude-code", "--audit")
    shell.api.append("We use Postgres 18.", thought_type="Decision")
    shell.api.append("The mascot is a heron. " + "It wades. " * 60, importance=0.1)
    shell.api.append_all(*(f"Rule {number} of the house." for number in range(60)))
    append = "mcp__ianagents__ianagents_append"
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedClaude) as model:
        model.requests, model.script = [], [(append, {"content": "Tabs, not spaces."})]
        threading.Thread(target=model.serve_forever, daemon=True).start()
        try:
            run(
                *(HOSTS / ".bin/claude", "-p", "What is our mascot?", "--allowedTools", append),
                ANTHROPIC_BASE_URL=f"http://127.0.0.1:{model.server_port}",
                ANTHROPIC_API_KEY="scripted",
                CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
                MCP_CONNECTION_NONBLOCKING="false",
            )
        finally:
            model.shutdown()
    prompt = json.dumps(next(each for each in model.requests if each.get("tools")))
    for told in ("Rule 59 of the house", "The mascot is a heron", "shared by every agent"):
        assert told in prompt
    saved = shell.api.everything()[-1]
    assert (saved["content"], saved["agent_id"]) == ("Tabs, not spaces.", "claude-code")
    _, action, end = shell.api.everything("project-audit")
    assert action["details"]["app"] == append and end["details"]["action_count"] == 1


@pytest.mark.parametrize("page", ["README.md", "docs/mcp.md"])
def test_claude_code_connects_over_http_as_the_guides_say(shell, run, page):
    script = aimed_at(shell.api, *examples("claude mcp add", page)) + "claude mcp get ianagents"
    shown = run(
        *("bash", "-euc", script),
        PATH=f"{HOSTS / '.bin'}:{os.defpath}",
        IANAGENTS_API_KEY=shell.api.key,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
    )
    assert b" Connected" in shown


def test_codex_reads_its_settings(shell, run):
    shell.write(".codex/config.toml", '# Mine\r\n[mcp_servers.db]\r\ncommand = "db"')
    shell.connect("codex")
    (shell.home / ".codex").mkdir()
    trust = f'[projects."{shell.repository}"]\ntrust_level = "trusted"\n'
    (shell.home / ".codex/config.toml").write_text(trust)
    listed = json.loads(run(HOSTS / ".bin/codex", "mcp", "list", "--json"))
    servers = {server["name"]: server["transport"] for server in listed}
    assert servers.keys() == {"db", "ianagents"} and servers["ianagents"]["command"] == COMMAND
    assert servers["ianagents"]["args"] == ["mcp", "--chain=project", "--agent=codex"]


def test_the_parser_of_vs_code_reads_its_settings(shell, run):
    shell.write(".vscode/mcp.json", '{\n  // Mine\n  "servers": {"db": {"command": "db",},},\n}')
    shell.connect("vscode")
    script = """
        const errors = [], text = require("fs").readFileSync(".vscode/mcp.json", "utf8");
        const {servers} = require("jsonc-parser").parse(text, errors, {allowTrailingComma: true});
        console.log(JSON.stringify([errors, servers.db.command, servers.ianagents.command]));
    """
    assert json.loads(run(NODE / "node", "-e", script, NODE_PATH=HOSTS)) == [[], "db", COMMAND]
