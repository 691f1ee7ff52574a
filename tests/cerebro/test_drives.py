import random

from ian_common.clock import HOUR
from ian_memory.cerebro.drives import pressure


def test_pressure_is_a_fraction_that_no_satisfaction_raises():
    chance = random.Random(9)
    for _ in range(500):
        hours, now = chance.uniform(1, 50), chance.randrange(-5 * HOUR, 99 * HOUR)
        reliefs = [(chance.randrange(-9 * HOUR, 120 * HOUR), chance.random()) for _ in range(5)]
        fewer, more = (pressure(0, hours, some, now) for some in (reliefs[1:], reliefs))
        assert 0 <= more <= fewer + 1e-9 and fewer <= 1


def test_pressure_does_not_build_up_past_full():
    assert pressure(0, 10, [(100 * HOUR, 0.5)], 101 * HOUR) == 0.6
