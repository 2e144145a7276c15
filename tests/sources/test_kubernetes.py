import json
import textwrap

import pytest
import yaml

from slicecast import InputError

CRON_JOB = """\
apiVersion: batch/v1
kind: CronJob
metadata:
  name: "007"
  namespace: shop
  labels: {app: billing, tier: 1, api-token: hunter2}
spec:
  schedule: "0 2 */14 * 5"
  timeZone: Europe/Paris
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  jobTemplate:
    spec:
      parallelism: 2
      template:
        spec:
          initContainers:
            - resources: {requests: {cpu: 3, memory: 1Mi}}
          containers:
            - args: [--password, hunter2]
              resources: {requests: {cpu: 500m, memory: 2G}, limits: {cpu: 8}}
            - resources: {limits: {memory: 2Gi}}
"""
OBJECT = yaml.safe_load(CRON_JOB)
FORMS = {
    "one.yaml": (CRON_JOB, 8),
    "windows.yml": ("\ufeff" + CRON_JOB.replace("\n", "\r\n"), 8),
    "several.yaml": (f"---\nkind: Service\n---\n---\n{CRON_JOB}...\n", 12),
    "list.yaml": ("kind: List\nitems:\n- kind: Pod\n-\n" + textwrap.indent(CRON_JOB, "  "), 12),
    "merged.yaml": ("x: &x\n  timeZone: Europe/Paris\n" + CRON_JOB.replace("timeZone: Europe/Paris", "<<: *x"), 10),
    "one.json": (json.dumps(OBJECT, indent="\t"), 14),
    "api.json": (json.dumps({"kind": "CronJobList", "items": [{k: v for k, v in OBJECT.items() if k != "kind"}]}), 1),
}


def source(work, name, text, keys=""):
    work.write(name, text.encode())
    return work.project(f'[[sources]]\npath = "{name}"\n{keys}', head='timezone = "Asia/Tokyo"')


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_job(work, name):
    text, line = FORMS[name]
    jobs = source(work, name, text).jobs()
    expected = {
        "name": "shop/007",
        "dialect": "kubernetes",
        "timezone": "Europe/Paris",
        "line": line,
        "overlap": "latest",
        "missed": "latest",
        "start_by": "60s",
        "application": "billing",
        "tier": "1",
        # Two pods, each with the init container's 3 cores, and with 2e9 + 2**31 bytes.
        "needs": "cpu=6, memory=7.72529",
    }
    assert jobs[list(expected)].to_dict("records") == [expected]
    assert "hunter2" not in jobs.to_csv()


def test_kubectl_on_standard_input(work):
    listed = json.dumps({"apiVersion": "v1", "items": [OBJECT], "kind": "List"}, indent=4)
    slices = work.json("preview", "-", "--start", "2027-03-01", "--timezone", "UTC", input=listed)
    assert [each["start"] for each in slices if each["starts"]] == ["2027-03-01T01:00:00+00:00"]
    assert (
        "no job" in work.run("preview", "-", input='{"apiVersion": "v1", "items": [], "kind": "List"}', status=1).stderr
    )


def test_defaults_states_and_anchors(work):
    text = """\
kind: CronJob
metadata: {name: a, namespace: kube-system}
spec: {schedule: "@every 7h", concurrencyPolicy: Replace}
status: {lastScheduleTime: "2027-02-28T22:10:00Z"}
---
kind: CronJob
metadata: {name: b}
spec: {schedule: "@daily", suspend: true}
"""
    jobs = source(work, "a.yaml", text).jobs()
    assert jobs[["name", "timezone", "system", "enabled", "overlap"]].to_numpy().tolist() == [
        ["kube-system/a", "UTC", True, True, "replace"],
        ["b", "UTC", False, False, "allow"],
    ]
    assert jobs.next_run[0].isoformat() == "2027-03-01T14:10:00+09:00"
    assert set(source(work, "a.yaml", text, 'defaults = { timezone = "Europe/Oslo" }').jobs().timezone) == {
        "Europe/Oslo"
    }


def test_a_repository_with_patches_and_templates(work):
    work.write("repo/base/job.yaml", CRON_JOB)
    work.write("repo/prod/job.yaml", 'kind: CronJob\nmetadata: {name: "007", namespace: shop}\nspec: {suspend: false}')
    work.write("repo/prod/kustomization.yaml", "patches:\n- target:\n    kind: CronJob\n")
    work.write(
        "repo/chart/templates/a.yaml", "{{- if .Values.on }}\nkind: CronJob\nspec:\n  schedule: {{ .Values.s }}\n"
    )
    work.write("repo/chart/templates/b.yaml", 'kind: CronJob\nmetadata: {name: b}\nspec: {schedule: "{{ .Values.s }}"}')
    work.write("repo/chart/values.yaml", "schedule: '0 0 * * *'\nbroken: [")
    work.write("repo/renovate.json", '{"packageRules": [{"name": "x", "schedule": ["at any time"]}]}')
    work.write("repo/.github/workflows/nightly.yml", "on:\n  schedule:\n    - cron: '0 3 * * *'\n")
    work.write("repo/.github/workflows/ci.yml", "on: push\njobs: {}\n")
    jobs = work.project('[[sources]]\npath = "repo"').jobs()
    reasons = dict(zip(jobs.name, jobs.not_forecast.fillna(""), strict=True))
    expected = {
        "shop/007": "",
        "nightly": "",
        "a": "helm template",
        "b": "helm template",
        "shop/007 (repo/prod/job.yaml)": "patch",
    }
    assert {
        name: words in reasons[name] and bool(words) == bool(reasons[name]) for name, words in expected.items()
    } == dict.fromkeys(reasons, True)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (CRON_JOB.replace("0 2 */14", "0 25 */14"), 8, "hour '25'"),
        (CRON_JOB.replace("Forbid", "forbid"), 8, "Allow, Forbid or Replace"),
        (CRON_JOB.replace("2Gi", "2GB"), 8, "not a quantity"),
        (CRON_JOB.replace('"0 2 */14 * 5"', "*/5 * * * *"), 8, "not valid YAML"),
        (CRON_JOB.replace("- args: [", "- args: [ ["), 21, "not valid YAML"),
        (CRON_JOB.replace("CronJob", "Cronjob"), 8, "Write CronJob"),
        (CRON_JOB + CRON_JOB, 23, "--- missing"),
        (CRON_JOB + "x: " + "[" * 200, 23, "limit of 100 levels"),
        (CRON_JOB + "x: " + "[" * 200_000, 23, "depth|deeper"),
        (
            CRON_JOB + "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            42,
            "expand past",
        ),
        ('{"kind": "CronJob", "x": ' + "[" * 2_000_000, 0, "nested deeper"),
        ('{"kind": "CronJob",\n "x": hunter2}', 2, "not valid JSON"),
    ],
    ids=range(12),
)
def test_what_is_wrong_is_named(work, text, line, words):
    with pytest.raises(InputError, match=words) as caught:
        source(work, "a.yaml", text).build("day")
    assert caught.value.problems[0].line == line
    assert "hunter2" not in str(caught.value)
