import random
from datetime import date, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slicecast.model.arrays import distinct, ints, tally
from slicecast.model.durations import Span, format_seconds, parse_seconds, parse_span
from slicecast.model.errors import BadValueError
from slicecast.model.moments import parse_moment
from slicecast.model.zones import parse_zone


@pytest.mark.parametrize(
    ("text", "seconds"),
    {
        "90s": 90,
        "15m": 900,
        "1h30m": 5400,
        "1.5h": 5400,
        "1,5 h": 5400,
        "2 Hours": 7200,
        "1 hour, 5 mins": 3900,
        "14d": 1_209_600,
        "2w": 1_209_600,
        "01:30:00": 5400,
        "1 day, 2:00:00": 93_600,
        "0 days 00:05:00": 300,
        "PT15M": 900,
        "P1DT1H": 90_000,
        "200ms": 1,
        "0s": 0,
    }.items(),
)
def test_durations(text, seconds):
    assert parse_seconds(text) == seconds


def test_months_and_days_are_calendar_steps():
    assert [parse_span(text) for text in ("1mo", "1 month", "P1M", "1.5d", "24h")] == [
        *[Span(months=1)] * 3,
        Span(days=1, seconds=43_200),
        Span(seconds=86_400),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("30", "no unit"),
        ("1:30", "1h30m or 1m30s"),
        ("-5m", "not a duration"),
        ("11y", "10 years"),
        ("1,200s", "1200"),
    ],
)
def test_bad_durations(text, words):
    with pytest.raises(BadValueError, match=words):
        parse_seconds(text)


@given(st.integers(0, 300_000_000))
def test_a_formatted_duration_reads_back(seconds):
    assert parse_seconds(format_seconds(seconds)) == seconds


@pytest.mark.parametrize(
    ("text", "order", "moment"),
    [
        ("2027-03-04", "", date(2027, 3, 4)),
        ("2027/03/04 9:05", "", datetime(2027, 3, 4, 9, 5)),
        ("4 Mar 2027", "", date(2027, 3, 4)),
        ("March 4, 2027 2:30 PM", "", datetime(2027, 3, 4, 14, 30)),
        ("04.03.2027 00:00", "", datetime(2027, 3, 4)),
        ("13/04/2027", "", date(2027, 4, 13)),
        ("03/04/2027", "dmy", date(2027, 4, 3)),
        ("03/04/27", "mdy", date(2027, 3, 4)),
    ],
)
def test_dates(text, order, moment):
    assert parse_moment(text, order) == moment


@pytest.mark.parametrize(
    "text",
    [
        "03/04/2027",
        "March 4",
        "14:30",
        "46450",
        "2027-02-30",
        "2027-03-04 10:00 CST",
        "2027-03-04 10:00 UTC+2",
    ],
)
def test_dates_that_would_be_a_guess_are_refused(text):
    with pytest.raises(BadValueError):
        parse_moment(text)


def test_zone_names():
    assert parse_zone("america/new york").key == "America/New_York"
    with pytest.raises(BadValueError, match="Did you mean 'Europe/Paris'"):
        parse_zone("Paris")
    with pytest.raises(BadValueError, match="IANA"):
        parse_zone("../../etc/hosts")


@pytest.mark.parametrize("span", [5, 10**6, 2**61])
def test_tally_and_distinct_at_every_spread_of_keys(span):
    rng = random.Random(span)
    pool = [rng.randrange(-span, span) for _ in range(30)]
    keys, weights = rng.choices(pool, k=200), rng.choices([-300, -1, 1, 300], k=200)
    sums = {key: sum(w for k, w in zip(keys, weights, strict=True) if k == key) for key in sorted(keys)}
    assert np.column_stack(tally(ints(keys), ints(weights))).tolist() == [[k, w] for k, w in sums.items() if w]

    rows = list(zip(keys, weights, reversed(keys), strict=True))
    codes, examples = distinct(*ints(rows).T)
    assert [rows[example] for example in examples] == sorted(set(rows))
    assert [rows[examples[code]] for code in codes] == rows
