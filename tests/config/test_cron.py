import asyncio
from datetime import UTC, datetime
from itertools import islice

import pytest
from cronsim import CronSim

from audit.config.cron import plain_cron

START = datetime(2027, 1, 1, 0, 0, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("0 6-6 * * *", "0 6 * * *"),
        ("0 6 * * SAT-SUN", "0 6 * * 6,0"),
        ("0 6 * * sun-sun", "0 6 * * 0"),
        ("0 6 * * 5-7", "0 6 * * 5,6,0"),
        ("0 6 * * MON-MON", "0 6 * * 1"),
        ("@daily", "0 0 * * *"),
        ("5/20 9-17/4 * JAN-JAN MON-FRI", "5,25,45 9,13,17 * 1 1,2,3,4,5"),
        ("*/15 6 1-1 * *", "0,15,30,45 6 1 * *"),
        ("0 6 L * *", "0 6 L * *"),
        ("0 6 * * 5L", "0 6 * * 5L"),
        ("0 6 * * 7l", "0 6 * * 0L"),
        ("0 6 * * 1#2", "0 6 * * 1#2"),
    ],
)
def test_prefect_runs_a_schedule_when_it_says(written, meant):
    from prefect.server.schemas.schedules import CronSchedule  # slow to import

    ticks = asyncio.run(CronSchedule(cron=plain_cron(written), timezone="UTC").get_dates(12, START))
    assert ticks == list(islice(CronSim(meant, START), 12))
