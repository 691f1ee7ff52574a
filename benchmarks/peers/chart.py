"""A panel of bars for each headline figure, in colours that read on light and dark."""

from jinja2 import Template

from benchmarks.peers import trial
from benchmarks.timing import figure

PANELS = {
    trial.APPENDS: ("Durable appends", "a second, 64 connections; more is better"),
    trial.APPEND: ("One durable append", "p50 ms; less is better"),
    trial.SEARCHABLE: ("Write, then recall by meaning", "p50 ms; less is better"),
    trial.RECALL: ("Recall", "p50 ms, 1,000 thoughts; less is better"),
    trial.KEYWORDS: ("Keyword search", "p50 ms, 1,000 thoughts; less is better"),
    trial.QUALITY: ("LoCoMo recall@10", "%, no LLM or reranker; more is better"),
}
_LONGEST_BAR = 190
_TEMPLATE = """\
{% set height = 60 + 21 * rows %}
<svg xmlns="http://www.w3.org/2000/svg" \
viewBox="0 0 800 {{ height * ((panels|length + 1) // 2) }}" \
width="800" role="img" font-family="system-ui, sans-serif" font-size="12.5" fill="#768390">
<title>{{ ours }} beside other memory servers</title>
{% for title, unit, bars in panels %}
<g transform="translate({{ 10 + 400 * (loop.index0 % 2) }} {{ height * (loop.index0 // 2) }})">
<text y="20" font-size="14" font-weight="600">{{ title }}</text>
<text y="36" font-size="11.5">{{ unit }}</text>
{% for name, length, label in bars %}
<g transform="translate(0 {{ 46 + 21 * loop.index0 }})"\
{% if name == ours %} fill="#3b82f6" font-weight="600"{% endif %}>
<text x="134" y="12" text-anchor="end">{{ name }}</text>
<rect x="142" width="{{ length }}" height="15" rx="2"\
{% if name != ours %} opacity="0.5"{% endif %}/>
<text x="{{ 148 + length }}" y="12">{{ label }}</text>
</g>
{% endfor %}
</g>
{% endfor %}
</svg>
"""


def svg(results, ours):
    panels = []
    for row, titles in PANELS.items():
        values = {name: f[row] for name, f in results.items() if isinstance(f.get(row), float)}
        scale = _LONGEST_BAR / (max(values.values(), default=0) or 1)
        bars = [(name, max(2, round(v * scale)), figure(v)) for name, v in values.items()]
        if bars:
            panels.append((*titles, bars))
    template = Template(_TEMPLATE, autoescape=True, trim_blocks=True, keep_trailing_newline=True)
    return template.render(panels=panels, ours=ours, rows=len(results))
