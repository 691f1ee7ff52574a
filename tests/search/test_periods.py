from datetime import datetime

import pytest

from ian_common import clock
from ian_memory.recall.periods import periods_in

NOW = clock.from_datetime(datetime.fromisoformat("2026-03-15"))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("on 8 May, 2023", ["2023-05-08 2023-05-09"]),
        ("on October 3rd, 2023?", ["2023-10-03 2023-10-04"]),
        ("2025-12-31 or 2024-02", ["2025-12-31 2026-01-01", "2024-02-01 2024-03-01"]),
        ("el 5 de enero de 2026", ["2026-01-05 2026-01-06"]),
        ("in December 2024", ["2024-12-01 2025-01-01"]),
        ("in June", ["2025-06-01 2025-07-01"]),
        ("during 2022", ["2022-01-01 2023-01-01"]),
        ("yesterday", ["2026-03-13 2026-03-15"]),
        ("may I use port 2048 for ERR-2012?", []),
        ("on 30 February 2026", []),
    ],
)
def test_reads_the_periods_that_a_query_names(query, expected):
    found = periods_in(query, NOW, NOW)
    assert [" ".join(map(clock.iso_date, period)) for period in found] == expected
