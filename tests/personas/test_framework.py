import os
import re
import subprocess
import sys
from pathlib import Path

from ian_memory.catalogue import BY_TOOL
from ian_memory.cerebro.router import LAYERS, STATES
from tests.support.api import CHAIN
from tests.support.cerebro import Nora

SCRIPT = Path(__file__).parents[2] / "plugins/cerebro-framework/scripts/merge-soul.py"


def merge(*arguments, **environment):
    """With no installed package in reach."""
    command = [sys.executable, "-S", SCRIPT, "Nora", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_the_prompt_holds_every_layer_and_state_and_only_real_tools():
    prompt = merge().stdout
    assert prompt.startswith("# Nora\n") and "{{" not in prompt and "I am an AI." in prompt
    assert re.findall(r"^- \*\*(\w+)\*\*", prompt, re.MULTILINE) == [*LAYERS, *STATES]
    named = set(re.findall(r"ianagents_\w+", prompt))
    assert named and named <= BY_TOOL.keys()


def test_merging_again_keeps_the_rest_of_the_file(tmp_path):
    soul = tmp_path / "SOUL.md"
    soul.write_text("Before\n")
    merge("--output", soul)
    edited = soul.read_text() + "After\n"
    soul.write_text(edited.replace("I am Nora", "Stale"))
    merge("--output", soul)
    assert soul.read_text() == edited and edited.startswith("Before\n")

    failed = merge("--output", soul, "--skills", "missing")
    assert failed.returncode == 1 and "Traceback" not in failed.stderr
    assert soul.read_text() == edited


def test_the_uploaded_persona_assembles_whole_within_the_default_budget(api):
    merged = merge("--upload", CHAIN, IANAGENTS_URL=api.url, IANAGENTS_API_KEY=api.key)
    assert merged.returncode == 0, merged.stderr
    assembled = Nora(api).assemble()
    assert assembled["prompt"].startswith(merged.stdout) and assembled["omitted"] == []
