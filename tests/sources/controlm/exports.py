"""Short ways to write exports, and to list the runs that they give."""

import json
from xml.sax.saxutils import quoteattr

NEW_DAY = 'timezone = "UTC"\nday_start = "05:00"\ndefault_duration = "10m"'


def job(when=None, kind="Command", **keys):
    return {"Type": f"Job:{kind}", **({"When": when} if when else {}), **keys}


def folder(kind="Folder", **keys):
    return {"Type": kind, **keys}


def events(kind, *items):
    def written(item):
        name, _, date = item.partition("@")
        return item if item in ("(", ")", "OR") else {"Event": name, **({"Date": date} if date else {})}

    return {"Type": kind, "Events": list(map(written, items))}


def waits(*items):
    return events("WaitForEvents", *items)


def adds(*items):
    return events("AddEvents", *items)


def deletes(*items):
    return events("DeleteEvents", *items)


def tag(name, *children, **attributes):
    written = "".join(f" {key}={quoteattr(str(value))}" for key, value in attributes.items())
    return f"<{name}{written}>{''.join(children)}</{name}>\n"


def xml_job(name, *children, **attributes):
    """Ordered every day, unless it has days of its own."""
    has_days = attributes.keys() & {"DAYS", "WEEKDAYS", "DAYSCAL", "WEEKSCAL", "DATE"}
    return tag("JOB", *children, JOBNAME=name, **({} if has_days else {"DAYS": "ALL"}), **attributes)


def xml_folder(name, *children, kind="FOLDER", **attributes):
    return tag(kind, "\n", *children, FOLDER_NAME=name, **{"FOLDER_ORDER_METHOD": "SYSTEM", **attributes})


def smart(name, *children, **attributes):
    return xml_folder(name, *children, kind="SMART_FOLDER", **attributes)


def wait(name, date="ODAT", joined="A", **attributes):
    return tag("INCOND", NAME=name, ODATE=date, AND_OR=joined, **attributes)


def add(name, date="ODAT"):
    return tag("OUTCOND", NAME=name, ODATE=date, SIGN="+")


def delete(name, date="ODAT"):
    return tag("OUTCOND", NAME=name, ODATE=date, SIGN="-")


def load(work, export, source="", project="", head=NEW_DAY):
    """An export is a dictionary, a list of XML folders, or the text of a file."""
    if isinstance(export, list):
        export = f'<?xml version="1.0" encoding="utf-8"?>\n<DEFTABLE>\n{"".join(export)}</DEFTABLE>\n'
    text = export if isinstance(export, str) else json.dumps(export, indent=1)
    name = "export.xml" if text.lstrip().startswith("<") else "export.json"
    work.write(name, text.encode())
    return work.project(f'[[sources]]\npath = "{name}"\n{source}\n{project}', head=head)


def log(build):
    """Each job's runs as the day and time of their starts, or else as their status and due time."""
    found = {}
    for run in build.runs(due=True).itertuples():
        text = f"{run.start:%d %H:%M}" if run.status == "ok" else f"{run.status} {run.due:%d %H:%M}"
        found.setdefault(run.job, []).append(text)
    return {name: ", ".join(texts) for name, texts in found.items()}


def findings(project, kind):
    return {each.problem.job: each.problem.message for each in project.check() if each.kind == kind}


def errors(project):
    return [str(each.problem) for each in project.check() if each.severity == "error"]


def one(**keys):
    return {"F": folder(a=job(**keys))}
