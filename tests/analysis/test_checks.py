def findings(project):
    return {(finding.kind, finding.problem.job): finding.problem.message for finding in project.check()}


def test_each_kind_of_finding(work):
    project = work.table(
        """\
        name,schedule,at,duration,active_until
        fine,0 12 * * *,,1h,
        back-to-back,0 * * * *,,1h,
        leap,0 12 29 2 *,,1h,
        manual,0 0 31 2 *,,,
        past,,2020-01-01,,
        retired,@daily,,,2027-01-01
        backwards,"0 12,22-2 * * *",,,
        slow,"0 12,13 * * *",,61m,
        overnight,"0 0,23 * * *",,2h,
        early,0 4 * * 1-5,,,
        gap,30 2 * * *,,,
        doubled,*/30 1 * * *,,,
        lost,*/30 2 * * *,,,
        boot,@reboot,,,
        ninety,*/90 * * * *,,,
        thirteenth,0 12 13 * 5,,,
        """,
        '[[overrides]]\nwhere = { name = "nobody" }\nset = { pinned = true }',
        head='timezone = "America/New_York"\nday_start = "06:00"',
    )
    expected = {
        ("source", ""): "matches no job",
        ("never-fires", "manual"): "no run",
        ("never-fires", "past"): "has passed",
        ("never-fires", "retired"): "active until",
        ("reversed-range", "backwards"): "'22-2'",
        ("overlaps-itself", "slow"): "takes 1h1m, but is due again after 1h",
        ("overlaps-itself", "overnight"): "after 1h",
        ("before-day-start", "early"): "day before",
        ("clock-change", "gap"): "2027-03-14 moves",
        ("clock-change", "doubled"): "2027-11-07 repeats",
        ("clock-change", "lost"): "skips",
        ("both-day-fields", "thirteenth"): "fires when either matches",
        ("long-step", "ninety"): "minute 0 of every hour",
        ("not-forecast", "boot"): "boot",
    }
    found = findings(project)
    assert found.keys() == expected.keys()
    assert all(words in found[key] for key, words in expected.items())


def test_next_runs_near_and_far(work):
    jobs = work.table("name,schedule\nnow,0 0 * * *\nleap,0 0 29 2 *\nrare,0 0 */28 2 3\nnone,0 0 30 2 *\n").jobs()
    assert jobs.next_run.dt.strftime("%F").fillna("").tolist() == [
        "2027-03-01",
        "2028-02-29",
        "2034-02-01",
        "",
    ]


def test_findings_follow_the_dialect(work):
    project = work.table(
        """\
        name,schedule,dialect
        wraps,0 0 22-23 * * ?,quartz
        loses-an-hour,0 15 * * * ?,quartz
        keeps-pace,15 * * * *,kubernetes
        twice,30 1 * * *,kubernetes
        both,0 0 12 13 * 5,spring
        first-monday,Mon *-*-1..7 12:00,systemd
        """,
        head='timezone = "America/New_York"',
    )
    assert {key: message.split()[-3] for key, message in findings(project).items()} == {
        ("clock-change", "loses-an-hour"): "skips",
        ("clock-change", "twice"): "repeats",
        ("both-day-fields", "both"): "falls",
    }


def test_findings_allow_for_an_overlap_policy_and_a_resized_pool(work):
    rule = '[pools]\ndb = 1\n[[rules]]\nkind = "pool"\npool = "db"\nset = 2\n'
    project = work.table("name,schedule,duration,overlap,needs\na,@hourly,2h,skip,db=2", rule)
    [finding] = project.check()
    assert finding.problem.message.endswith("so runs that would overlap are skipped.")
