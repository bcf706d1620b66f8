"""The work of a job that writes a training job's upload with its held-out answers."""

from pathlib import Path

from rowcast.service.catalogue import held_out
from rowcast.service.catalogue.warm import read_model
from rowcast.service.intake import related, sources
from rowcast.service.ports import Service
from rowcast.service.running import jobs
from rowcast.service.running.stepping import Progress
from rowcast.service.storage import layout
from rowcast.service.storage.records import Job
from rowcast.training.backend import prepare_tables
from rowcast.training.held_out import HeldOutRows, for_every_row


def write_held_out(service: Service, job: Job, training_id: str, path: Path) -> jobs.Changes:
    training, progress = jobs.get(service, training_id), Progress(service, job, "classifying")
    model = read_model(service.files, job.model, training.id, job.scoring.rule)
    table = sources.read(service, training)
    prepared = prepare_tables(table, related.tables_of(service.files, training, table), training.settings)
    answers = for_every_row(held_out.read(service.files, training.id), prepared, model, service.history, progress)
    rows, key = HeldOutRows(answers, model), layout.job_file(job.id, f"result.{job.scoring.format}")
    with service.files.write(key) as file:
        if training.earlier:
            rows.write_table(table, file, job.scoring.format)
        else:
            rows.write(path, job.filename, file, job.scoring.format)
    return {"result": key, "suspect_rows": rows.suspect_rows}
