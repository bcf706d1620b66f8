"""The cap on concurrent jobs. A lease expires, so a job that dies without a word cannot keep its place."""

import time

from rowcast.service.ports import Records
from rowcast.service.storage import store
from rowcast.service.storage.records import Leases

_ID = "running"


def acquire(records: Records, job_id: str, seconds: float, most: int) -> bool:
    """Take a lease, or renew the job's own."""

    def edit(leases: Leases | None) -> Leases:
        leases, now = leases or Leases(id=_ID), time.time()
        live = {holder: expiry for holder, expiry in leases.expiry.items() if expiry > now}
        if job_id in live or len(live) < most:
            live[job_id] = now + seconds
        return leases.model_copy(update={"expiry": live})

    return job_id in store.leases(records).change(_ID, edit).expiry


def release(records: Records, job_id: str) -> None:
    def edit(leases: Leases | None) -> Leases:
        others = {holder: expiry for holder, expiry in (leases.expiry if leases else {}).items() if holder != job_id}
        return (leases or Leases(id=_ID)).model_copy(update={"expiry": others})

    if (leases := store.leases(records).get(_ID)) and job_id in leases.expiry:
        store.leases(records).change(_ID, edit)
