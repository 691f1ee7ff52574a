"""The graph as plainly as it can be written: every edge is listed, and every edge is tried."""

from itertools import combinations

FIRST = {"ref": 1.0, "concept": 0.5, "temporal": 0.3, "embedding": 0.4}


class ReferenceGraph:
    def __init__(self):
        self.thoughts = []
        self.weights = {}

    def add(self, importance, refs, concepts, session):
        row = len(self.thoughts)
        for earlier in refs:
            self.join(earlier, row, "ref")
        for earlier, other in enumerate(self.thoughts):
            if other["concepts"] & set(concepts):
                self.join(earlier, row, "concept")
        alike = [n for n, other in enumerate(self.thoughts) if other["session"] == session]
        if session and alike:
            self.join(alike[-1], row, "temporal")
        self.thoughts.append(
            {"importance": importance, "concepts": set(concepts), "session": session}
        )

    def join(self, a, b, kind, weight=None):
        self.weights[min(a, b), max(a, b), kind] = FIRST[kind] if weight is None else weight

    def reinforce(self, rows):
        for a, b in combinations(sorted(rows), 2):
            for kind in (*FIRST, "manual"):
                if (a, b, kind) in self.weights:
                    self.weights[a, b, kind] = min(3.0, round(self.weights[a, b, kind] + 0.05, 6))

    def activation(self, seeds, depth, visible):
        activation = dict.fromkeys(seeds, 1.0)
        for _ in range(depth):
            before = dict(activation)
            for (a, b, _), weight in self.weights.items():
                for source, target in ((a, b), (b, a)):
                    passed = before.get(source, 0) * 0.55 * min(1.5, weight)
                    if passed >= 0.08 and visible[target]:
                        activation[target] = max(activation.get(target, 0), passed)
        return {row: level for row, level in activation.items() if visible[row]}

    def sources(self, row, seeds, depth, visible):
        """The kinds of edge that bring a row all of its activation."""
        if row in seeds:
            return {"seed"}
        before = self.activation(seeds, depth - 1, visible) | dict.fromkeys(seeds, 1.0)
        passed = [
            (before.get(a + b - row, 0) * 0.55 * min(1.5, weight), kind)
            for (a, b, kind), weight in self.weights.items()
            if row in (a, b)
        ]
        return {kind for level, kind in passed if level > max(passed)[0] - 1e-9}

    def score(self, row, activation):
        importance = self.thoughts[row]["importance"]
        base = 1.0 if importance >= 0.95 else 0.4 + 0.3 * importance
        return activation + 0.3 * base + 0.2 * importance
