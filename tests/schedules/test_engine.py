import pytest

from slicecast import SlicecastError
from slicecast.schedules import listing


def clock_times(found):
    return [time[11:19] for time in found]


def test_an_interval_runs_before_and_after_its_anchor_and_ignores_the_clock(fires):
    found = fires("@every 24h", "2027-03-13", "2027-03-15", "America/New_York", "anchor = 2027-06-01T12:00:00")
    assert clock_times(found) == ["16:00:00"] * 3


def test_new_day_moves_forward_by_the_gap(fires):
    found = fires("@new-day", "2027-03-13", "2027-03-15", "America/New_York", 'day_start = "02:30"')
    assert clock_times(found) == ["07:30:00", "07:30:00", "06:30:00"]


def test_a_list_fires_once_where_its_members_agree(fires):
    found = fires(["0 */8 * * *", "0 0,12 * * *"], "2027-03-01", "2027-03-01")
    assert clock_times(found) == ["00:00:00", "08:00:00", "12:00:00", "16:00:00"]


def test_a_plain_date_includes_its_whole_working_day(fires):
    keys = 'day_start = "06:00"\nactive_from = 2027-03-02\nactive_until = 2027-03-03'
    assert fires("0 2 * * *", "2027-03-01", "2027-03-09", keys=keys) == [
        "2027-03-03T02:00:00Z",
        "2027-03-04T02:00:00Z",
    ]


def test_for_ever_dates_are_accepted(fires):
    keys = "active_from = 0001-01-01\nactive_until = 9999-12-31"
    assert fires("@daily", "2027-03-01", "2027-03-01", "Europe/Paris", keys) == ["2027-03-01T23:00:00Z"]


@pytest.mark.parametrize("cells", ["@every 24h,", "0 0 * * *,24h", "H H * * *,", "0~59 ~ * * *,"])
def test_unknown_start_times_invent_no_peak(work, cells):
    rows = [f"job-{n},{cells}\n" for n in range(2400)]
    build = work.table("name,schedule,jitter\n" + "".join(rows)).build("day")
    # 100 an hour are expected, with a standard deviation of 10.
    assert build.slices.starts.sum() == 2400
    assert 60 < build.slices.starts.min() <= build.slices.starts.max() < 140
    assert work.load().jobs().assumed_start.all()

    # A job's offset depends on its name alone: not on its place, on other jobs, or on the window.
    other = work.table("name,schedule,jitter\n" + "".join(rows[:50:-7])).build("day", start="2027-02-20", duration="3w")
    before, after = (
        build.runs().set_index("job").start,
        other.runs("2027-03-01", "2027-03-01").set_index("job").start,
    )
    assert len(after) == len(rows[:50:-7])
    assert after.equals(before[after.index])


def test_picked_values_stay_in_their_range(work):
    table = "name,schedule\n" + "".join(f"{n},10~20 H(2-3) * * *\n" for n in range(300))
    starts = work.table(table).build("day").runs().start
    assert (set(starts.dt.minute), set(starts.dt.hour)) == (set(range(10, 21)), {2, 3})


def test_too_many_runs_are_refused(work):
    table = "name,schedule\n" + "".join(f"{n},@every 1s\n" for n in range(400))
    with pytest.raises(SlicecastError, match="12,614,423,600 runs; the limit is 10,000,000,000"):
        work.table(table).build("day", start="2027-01-01", duration="365d", slice="1d")


def test_too_many_runs_in_lists_are_refused(work):
    with pytest.raises(SlicecastError, match=f"limit is {listing.MAX_LISTED_RUNS:,}"):
        work.table("name,schedule\na,@every 1s; @daily\n").build("day", duration="9y", slice="1d")
