import csv
from collections import Counter
from pathlib import Path

from ian_memory.cerebro.router import LAYERS, STATES, choose
from ian_memory.thoughts.vocabulary import AFFECTS, TYPES

CHOICES = {"layer": LAYERS, "state": STATES}
with Path(__file__).with_name("routing.tsv").open(encoding="utf-8") as lines:
    LABELLED = list(csv.DictReader(lines, delimiter="\t"))


def right_answers():
    return Counter(
        (row["part"], row["asks"], row["language"])
        for row in LABELLED
        if choose(CHOICES[row["asks"]], row["text"]).name == row["label"]
    )


def test_the_set_covers_seven_layers_and_nine_states_evenly():
    assert (len(LAYERS), len(STATES)) == (7, 9)
    cells = Counter((row["part"], row["language"], row["label"]) for row in LABELLED)
    assert {label for _, _, label in cells} == {*LAYERS, *STATES}
    assert len(cells) == 3 * 2 * 16 and set(cells.values()) == {2}


def test_the_definitions_use_known_types_and_affects():
    types = {name for names in TYPES.values() for name in names}
    assert {name for layer in LAYERS.values() for name in layer.thought_types} <= types
    assert {name for state in STATES.values() for name in state.affects} <= set(AFFECTS)


def test_disgust_is_a_threshold_and_aversion_only_a_taste():
    assert choose(STATES, "Do it again", ["affect:disgust"]) == ("firme", ["affect:disgust"])
    assert choose(STATES, "Do it again", ["affect:aversion"]) == ("casual", ["affect:aversion"])


def test_someone_who_insults_themselves_is_met_with_understanding():
    for text in ["I'm such a useless idiot", "Soy una inútil"]:
        assert choose(STATES, text).name == "comprensivo"


def test_the_guide_gives_todays_accuracy():
    guide = (Path(__file__).parents[2] / "docs/performance.md").read_text("utf-8")
    right = right_answers()
    for part in ("later", "held-out", "tuning"):
        cells = [
            f"{right[part, asks, language]} of {2 * len(choices)}"
            for asks, choices in CHOICES.items()
            for language in ("en", "es")
        ]
        assert f"| {part.capitalize()} | {' | '.join(cells)} |" in guide
