"""Invented thoughts, whose words follow Zipf's law as those of real text do."""

import copy
import itertools
import random

_TYPES = ["Decision", "Constraint", "Insight", "LessonLearned", "Mistake", "Fact"]
_SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
_VOCABULARY = 30_000


class Corpus:
    def __init__(self, seed):
        self.seed, self.random = seed, random.Random(seed)
        self._words = [
            "".join(self.random.choices(_SYLLABLES, k=1 + len(str(rank)) // 2))
            for rank in range(_VOCABULARY)
        ]
        self._weights = list(itertools.accumulate(1 / (rank + 1) for rank in range(_VOCABULARY)))

    def stream(self, name):
        """The same words, in an order that depends only on the seed and this name."""
        other = copy.copy(self)
        other.random = random.Random(f"{self.seed} {name}")
        return other

    def words(self, count):
        return self.random.choices(self._words, cum_weights=self._weights, k=count)

    def query(self):
        return " ".join(self.words(self.random.randint(2, 6)))

    def thought(self):
        pick = self.random
        return {
            "content": " ".join(self.words(pick.randint(8, 30))).capitalize() + ".",
            "agent_id": f"agent-{pick.randrange(4)}",
            "thought_type": pick.choice(_TYPES),
            "tags": [f"tag-{pick.randrange(50)}" for _ in range(2)],
            "concepts": [f"concept-{pick.randrange(500)}"],
            "importance": round(pick.uniform(0.1, 0.9), 2),
        }

    def batches(self, chain_key, thoughts):
        for start in range(0, thoughts, 1000):
            batch = [self.thought() for _ in range(min(1000, thoughts - start))]
            yield "POST", "/v1/thoughts/batch", {"chain_key": chain_key, "thoughts": batch}
