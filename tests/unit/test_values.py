from datetime import UTC, datetime
from random import Random

from riel.ports.values import iso_time


def test_a_time_is_written_as_datetime_writes_it():
    roll = Random(1).randrange
    at_the_edge = [roll(2 * 10**12) / 1000 - roll(10) * 1e-7 for _ in range(5000)]
    for moment in [0, -1.5, -0.0000004, 59.9999996, *at_the_edge]:
        written = datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")
        assert iso_time(moment) == written.replace("+00:00", "Z")
