#!/usr/bin/env python3
"""Flattens a persona's skills into one prompt, since small models do not follow links to files."""

import argparse
import json
import os
import re
import sys
import tomllib
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

FRAMEWORK = Path(__file__).resolve().parents[1]
DEFINITIONS = FRAMEWORK.parents[1] / "libs/memory/ian_memory/cerebro/router.toml"
SKILLS = ["humano-real", "cerebro", "meta-state-router"]
BEGIN, END = "<!-- cerebro: begin -->", "<!-- cerebro: end -->"
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


def blanks(name: str) -> dict[str, str]:
    defined = tomllib.loads(DEFINITIONS.read_text("utf-8"))
    layers = (
        f"- **{layer}**: {about['meaning']}. Saved as {', '.join(about['thought_types'])}."
        for layer, about in defined["layers"].items()
    )
    states = (
        f"- **{state}** ({about['gloss']}): {about['when']}. {about['manner']}"
        for state, about in defined["states"].items()
    )
    return {"name": name, "layers": "\n".join(layers), "states": "\n".join(states)}


def read_skill(workspace: Path, skill: str, values: dict[str, str]) -> str:
    text = _FRONT_MATTER.sub("", (workspace / "skills" / skill / "SKILL.md").read_text("utf-8"))
    return re.sub(r"\{\{(\w+)\}\}", lambda blank: values.get(blank[1], blank[0]), text).strip()


def write_between_markers(path: Path, prompt: str) -> None:
    """Whatever else the file holds is kept."""
    old = path.read_text("utf-8") if path.exists() else ""
    before, begun, rest = old.partition(BEGIN)
    _, ended, after = rest.rpartition(END)
    if begun and not ended:
        sys.exit(f"{path} has {BEGIN} but no {END}. Put it back, or remove both.")
    if not begun:
        before, after = old and f"{old}\n", "\n"
    path.write_text(f"{before}{BEGIN}\n{prompt}\n{END}{after}", "utf-8")


def upload(skill: dict[str, Any]) -> None:
    url, key = os.environ.get("IANAGENTS_URL"), os.environ.get("IANAGENTS_API_KEY")
    if not (url and key):
        sys.exit("Set IANAGENTS_URL and IANAGENTS_API_KEY to upload.")
    request = Request(f"{url.rstrip('/')}/v1/skills/upload", json.dumps(skill).encode())
    request.add_header("Content-Type", "application/json")
    request.add_unredirected_header("Authorization", f"Bearer {key}")
    try:
        urlopen(request, timeout=60).close()
    except HTTPError as refusal:
        sys.exit(f"{skill['skill_id']} was refused: {refusal.read().decode()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="what the persona is called")
    parser.add_argument("--workspace", type=Path, default=FRAMEWORK / "workspace")
    parser.add_argument("--skills", nargs="+", default=SKILLS, help="in order, the soul first")
    parser.add_argument("--output", type=Path, help="a file such as SOUL.md; otherwise it prints")
    parser.add_argument("--upload", metavar="CHAIN", help="also save the skills there as a persona")
    options = parser.parse_args()

    values = blanks(options.name)
    texts = {skill: read_skill(options.workspace, skill, values) for skill in options.skills}
    prompt = "\n\n".join(texts.values())
    if options.output:
        write_between_markers(options.output, prompt)
    else:
        print(prompt)
    if options.upload:
        persona = re.sub(r"\W+", "-", options.name.lower()).strip("-")
        shared = {"chain_key": options.upload, "agent_id": "merge-soul"}
        for skill, text in texts.items():
            about = {"skill_id": f"{persona}.{skill}", "tags": [f"persona:{persona}"]}
            upload({**shared, **about, "content": text})
        print(f"Uploaded the persona {persona}.", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(str(error))
