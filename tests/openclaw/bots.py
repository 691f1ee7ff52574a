"""The plugin in real OpenClaw, and in a small host that tests can call step by step."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from uuid import uuid4

import httpx

from tests.support.api import CHAIN
from tests.support.processes import ROOT, eventually, free_port, missing

PLUGIN = ROOT / "plugins" / "openclaw-claw"
NODE = ROOT / ".tools" / "node" / "bin" / "node"
OPENCLAW = ROOT / ".tools" / "openclaw" / "node_modules" / "openclaw" / "openclaw.mjs"
HERE = Path(__file__).parent
ID = "ianagents-claw"
ANA, BEN = "agent:main:telegram:direct:1", "agent:main:telegram:direct:2"
MAIN = "agent:main:main"
TOOLS = json.loads((PLUGIN / "openclaw.plugin.json").read_text())["contracts"]["tools"]


def plugin_config(api, **settings):
    defaults = {"url": api.url, "apiKey": api.key, "chainKey": CHAIN, "recallTimeoutMs": 60_000}
    return defaults | settings


class OpenClaw:
    """Its gateway, with the plugin installed as the guide says. The sender 9 is the owner."""

    def __init__(self, home, api, llm):
        if not OPENCLAW.exists():
            missing("Run .ci/install-openclaw.")
        self.llm, self.connections = llm, home / "connections"
        state, port = home / ".openclaw", free_port()
        self.url, self.log = f"http://127.0.0.1:{port}", home / "gateway.log"
        shutil.copytree(HERE / "inbox", state / "extensions" / "inbox")
        shutil.copytree(PLUGIN, state / "extensions" / ID)
        model = {"id": "scripted", "name": "scripted", "contextWindow": 200_000}
        provider = {"baseUrl": llm.url, "apiKey": "none", "api": "openai-completions"}
        config = {
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": port,
                "auth": {"mode": "token", "token": str(uuid4())},
                "controlUi": {"enabled": False},
            },
            "discovery": {"mdns": {"mode": "off"}},
            "commands": {"ownerAllowFrom": ["9"]},
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "logging": {"file": str(home / "openclaw.log")},
            "models": {
                "catalogRefresh": {"enabled": False},
                "providers": {"loopback": provider | {"models": [model]}},
            },
            "agents": {
                "defaults": {
                    "model": {"primary": "loopback/scripted"},
                    "skipBootstrap": True,
                    "heartbeat": {"every": "0m"},
                    "compaction": {"provider": ID, "keepRecentTokens": 1},
                }
            },
            "session": {"dmScope": "per-channel-peer"},
            "tools": {"profile": "minimal", "alsoAllow": [ID], "toolSearch": False},
            "plugins": {
                "allow": [ID, "inbox"],
                "slots": {"contextEngine": ID, "memory": "none"},
                "entries": {ID: {"enabled": True, "config": plugin_config(api)}},
            },
        }
        (state / "openclaw.json").write_text(json.dumps(config))
        self.environment = {
            "HOME": str(home),
            "PATH": f"{NODE.parent}:{os.defpath}",
            "DO_NOT_TRACK": "1",
            "OPENCLAW_NO_AUTO_UPDATE": "1",
            "OPENCLAW_NO_RESPAWN": "1",
            "NODE_COMPILE_CACHE": str(ROOT / ".tools" / "openclaw" / "compiled"),
            "NODE_OPTIONS": f'--require "{HERE / "loopback_only.cjs"}"',
            "CONNECTIONS_FILE": str(self.connections),
        }

    def __enter__(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [NODE, OPENCLAW, "gateway", "run"],
                env=self.environment,
                cwd=self.environment["HOME"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        return "[gateway] ready" in self.log.read_text()

    def turn(self, session, sender, text, **context):
        """The requests that the model got. Script its answers first."""
        eventually(self.is_ready, seconds=280)
        self.llm.requests.clear()
        message = {"SessionKey": session, "SenderId": sender, "From": sender, "Body": text}
        httpx.post(f"{self.url}/inbox", json=message | context, timeout=280).raise_for_status()
        assert not self.llm.script, self.log.read_text()
        return [request.body for request in self.llm.requests]


class Bot:
    """Speaks to host.mjs, a line each way."""

    def __init__(self, folder, config):
        if not NODE.exists():
            missing("Run .ci/install-node.")
        self.outbox, self.warnings = folder / ID, []
        self.process = subprocess.Popen(
            [NODE, HERE / "host.mjs", folder, json.dumps(config)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def attempt(self, action, *arguments):
        print(json.dumps([action, *arguments]), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        self.warnings += reply.pop("warnings")
        return reply

    def do(self, action, *arguments):
        reply = self.attempt(action, *arguments)
        assert "error" not in reply, reply
        return reply.get("value")

    def memory(self, session, prompt, history=(), senders=()):
        """What is added to the system prompt, once the host has asked for each sender's tools."""
        turn = {"sessionKey": session, "sessionId": "s", "messages": history, "prompt": prompt}
        contexts = [{"sessionKey": session, **sender} for sender in senders]
        return self.do("assemble", turn, *contexts).get("systemPromptAddition", "")

    def commit(self, turn):
        return self.do("commit", turn)["status"]

    def tool(self, session, name, /, is_owner=False, **arguments):
        context = {"sessionKey": session, "senderIsOwner": is_owner}
        return self.do("tool", context, f"ianagents_{name}", arguments)

    def refused(self, session, name, /, **arguments):
        reply = self.attempt("tool", {"sessionKey": session}, f"ianagents_{name}", arguments)
        return reply["error"]

    def files(self, stage):
        return sorted((self.outbox / stage).iterdir())


def sent_by(sender_id, **about):
    """What OpenClaw adds to a message that came by a channel."""
    return {"__openclaw": {"senderId": sender_id, "transport": {"channel": "telegram"}} | about}


def turn(session, asked, answered="Noted.", marks=(), **more):
    messages = [
        {"role": "user", "content": asked, "timestamp": time.time_ns() // 10**6, **dict(marks)},
        {"role": "assistant", "content": [{"type": "text", "text": answered}]},
    ]
    identity = {"advancementKey": str(uuid4()), "sessionKey": session, "sessionId": str(uuid4())}
    return identity | {"messages": messages} | more
