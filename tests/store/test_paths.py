from datetime import UTC, datetime

from audit.store.paths import is_run_id, next_run_id


def test_a_new_run_sorts_last_even_after_the_clock_was_set_back():
    made = [None]
    for year in (2030, 2030, 2020):
        made.append(next_run_id(made[-1], datetime(year, 1, 1, tzinfo=UTC)))
    assert made[1] < made[2] < made[3]
    assert all(map(is_run_id, made[1:]))
