"""Models' names, and where each file is kept. No key holds a user's text except through `model_name`, or as dropped."""

import re
import secrets
import unicodedata

from rowcast.errors import InputError, quoted
from rowcast.history.profiles import digest

# A file that arrives under one of these starts a job. Nothing else does, and the service writes nothing there.
UPLOADS, CLASSIFY, INCOMING = "uploads/", "classify/", "incoming/"
TRIGGERS = (UPLOADS, CLASSIFY, INCOMING)
TABLES, JOBS, MODELS, REPORTS, CLASSIFIED = "tables/", "jobs/", "models/", "reports/", "classified/"
HEALTH = "health/"
RULED = "ruled/"  # In a version's folder: its model file under a later rule.

NAME_CHARACTERS = 60  # At four bytes each, still a legal name for a folder.
_EXTENSION = re.compile(r"(\.(csv|tsv|txt|tab|dat|xls[xmb]?|ods|parquet|pq|db|sqlite3?))?(\.gz)?$", re.IGNORECASE)


def base_name(filename: str) -> str:
    return re.split(r"[/\\]", filename)[-1]


def stem(filename: str) -> str:
    return _EXTENSION.sub("", base_name(filename), count=1)


def is_workbook(filename: str) -> bool:
    """By its name alone, for what is decided before the file is read."""
    return filename.lower().endswith((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"))


def has_sheets(filename: str) -> bool:
    """Likewise. A database's tables count as sheets."""
    return is_workbook(filename) or filename.lower().endswith((".db", ".sqlite", ".sqlite3"))


def model_name(text: str) -> str:
    """Lower-case letters and digits of any script, joined by hyphens or underscores: "Café sales" is café-sales."""
    text = unicodedata.normalize("NFKC", text).lower()
    name = "-".join("".join(c if c == "_" or unicodedata.category(c)[0] in "LMN" else " " for c in text).split())
    if len(name) > NAME_CHARACTERS:
        name = f"{name[: NAME_CHARACTERS - 9].rstrip('-')}-{digest(name)[:8]}"
    return name or "model"


def checked_name(name: str) -> str:
    if model_name(name) != name.lower():
        raise InputError(
            f"A model cannot be called {quoted(name)}. Use up to {NAME_CHARACTERS} letters, digits, hyphens and "
            f"underscores, such as {quoted(model_name(name))}."
        )
    return name.lower()


def incoming(job_id: str, related: int | None = None) -> str:
    """Where a job's own file is posted, or the related file at that place in its list."""
    return INCOMING + job_id + ("" if related is None else f"_{related}")


def slot_of(name: str) -> tuple[str, int | None]:
    """What `incoming` was given, from the last part of its key."""
    found = re.fullmatch(r"(.+)_([0-9]{1,2})", name)
    return (found[1], int(found[2])) if found else (name, None)


def table_folder(model: str, job_id: str) -> str:
    return f"{TABLES}{model}/{job_id}/"


def table_folder_of(key: str) -> str | None:
    """That of the job to which this file was uploaded, if the service itself stored it."""
    found = re.match(f"{TABLES}[^/]+/[^/]+/", key)
    return found[0] if found else None


def new_table_file(model: str, job_id: str) -> str:
    """For an upload that the service itself stores."""
    return table_folder(model, job_id) + secrets.token_hex(12)


def job_file(job_id: str, name: str = "") -> str:
    """run.json, summary.json or result.FORMAT; with no name, the folder."""
    return f"{JOBS}{job_id}/{name}"


def preview_file(job_id: str, other_sheet: str | None = None) -> str:
    suffix = "" if other_sheet is None else f"-{digest(other_sheet)}"
    return job_file(job_id, f"preview{suffix}.json")


def version_file(model: str, job_id: str, name: str = "") -> str:
    """model.rowcast, report.json or form.json. A version is filed under its job, as its number is known only later."""
    return f"{MODELS}{model}/{job_id}/{name}"


def report_file(model: str, version: int | str = "latest") -> str:
    return f"{REPORTS}{model}/{version}.json"


def classified_file(dropped_key: str, format_: str) -> str:
    """classify/churn/may.csv yields classified/churn/may.csv."""
    model, _, path = dropped_key.removeprefix(CLASSIFY).partition("/")
    return f"{CLASSIFIED}{model_name(model)}/{path}" + ("" if path.lower().endswith(f".{format_}") else f".{format_}")


def health_file(model: str, name: str) -> str:
    return f"{HEALTH}{model}/{name}"


def model_folders(model: str) -> list[str]:
    return [f"{top}{model}/" for top in (TABLES, REPORTS, CLASSIFIED, HEALTH, MODELS)]


def error_file(classified_key: str) -> str:
    return f"{classified_key}.error.txt"
