"""Whether a new version takes the current one's place."""

from rowcast.contest.reports import by_reports
from rowcast.contest.verdict import Contest, Rivals
from rowcast.service.ports import Files
from rowcast.service.storage import store
from rowcast.service.storage.records import Job, Version


def contest_with(files: Files, current: Version, job: Job) -> Contest:
    """The one that training held, unless it ran on Spark or another version has become the current one since."""
    if job.contest and job.rival == current.job:
        return job.contest
    old, new = (store.read_report(files, job.model, id_) for id_ in (current.job, job.id))
    rivals = Rivals(old, new, f"version {current.number}")
    return by_reports(rivals, f"it was not scored on the same rows as {rivals.old_name}.")


def reason_to_hold(current: Version, new: Version, job: Job, contest: Contest) -> str:
    other = f"version {current.number}"
    if job.promote != "auto":
        return "You asked for it to wait." if job.promote == "never" else ""
    if (new.arrived or new.uploaded, new.uploaded) < (current.arrived or current.uploaded, current.uploaded):
        return f"Its file was uploaded before that of {other}."
    own = {new.arrived, *(part.upload.arrival for part in job.earlier)}
    if job.earlier and (current.arrived or current.uploaded) not in own:
        return f"It adds to the rows of an earlier version, and lacks those of {other}. Add its file again."
    return contest.reason_to_hold
