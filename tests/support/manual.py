"""The examples in the documentation. Each is of one kind, and a test runs all of that kind."""

import re
from functools import cache
from textwrap import dedent
from typing import NamedTuple

from tests.support.processes import ROOT

_PAGES = ("README.md", "docs/*.md", "sdks/*/README.md", "plugins/**/*.md")
_FENCED = re.compile(r"^( *)(```+|~~~+)([^\n]*)\n(.*?)^\1\2", re.MULTILINE | re.DOTALL)

# The first to match the start of "PAGE LANGUAGE\nTEXT" wins.
KINDS = {
    "make run": r"README.md sh\nmake run\n\Z",
    "make test": r"README.md sh\nmake test\n\Z",
    "claude mcp add": r"(README|docs/mcp).md \w+\nclaude mcp add ",
    "curl": r"(README|docs/[\w-]+).md sh\n.*curl ",
    "routes": r"docs/\S+ (http)?\n(GET |POST |PUT |PATCH |DELETE |/)",
    "commands": r"docs/(commands|agents|importing).md sh\n",
    "services": r"docs/agents.md (ini|xml|console)\n",
    "llm settings": r"docs/llm.md sh\n",
    "docker": r"docs/deploying.md sh\ndocker build ",
    "compose": r"docs/deploying.md sh\ndeploy/make-secrets\n",
    "helm": r"docs/deploying.md sh\nkubectl ",
    "python client": r"(docs/sdks|sdks/python/README).md python\n",
    "typescript client": r"(docs/sdks|sdks/typescript/README).md ts\n",
    "signing": r"docs/signing.md python\n",
    "webhook": r"docs/webhooks.md (json|python)\n",
    "error reply": r"docs/errors.md json\n",
    "recall reply": r"docs/recall.md json\n",
    "tool calls": r"docs/mcp.md json\n",
    "openclaw": r"docs/openclaw.md (sh|json)\n",
    "openclaw skill": r"plugins/openclaw-claw/skills/\S+ json\n",
    "cerebro": r"plugins/cerebro-framework/SETUP.md sh\n",
    # Formulas, diagrams and what a program prints.
    "figures": r"\S+ (text)?\n(?!(\$|ianagents|curl|make|docker|claude) )",
}


class Example(NamedTuple):
    page: str
    kind: str | None
    text: str


def pages():
    return [file for pattern in _PAGES for file in sorted(ROOT.glob(pattern))]


@cache
def every_example():
    found = []
    for file in pages():
        page = file.relative_to(ROOT).as_posix()
        for _, _, language, text in _FENCED.findall(file.read_text()):
            whole = f"{page} {language}\n{dedent(text)}"
            kinds = (kind for kind, start in KINDS.items() if re.match(start, whole, re.DOTALL))
            found.append(Example(page, next(kinds, None), dedent(text)))
    return found


def examples(kind, page=None):
    return [e.text for e in every_example() if e.kind == kind and page in (None, e.page)]


def pages_with(kind):
    return sorted({each.page for each in every_example() if each.kind == kind})


def aimed_at(api, example):
    for default in ("http://127.0.0.1:8470", "localhost:8470"):
        example = example.replace(default, api.url)
    return example.replace("iak_...", api.key)
