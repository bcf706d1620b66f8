"""Training a job's table on the Spark cluster whose driver this is."""

from pyspark.sql import SparkSession

from rowcast.aws.bucket import SCRATCH
from rowcast.aws.deployment import Deployment
from rowcast.errors import InputError
from rowcast.mapreduce.spark import train_on_spark
from rowcast.service import jobs, layout, steps, store
from rowcast.service.records import Job


def train(service: Deployment, job_id: str) -> Job:
    job, files = jobs.advance(service, job_id, status="training", doing="Starting Spark"), service.files
    if job.ended or job.outcome or not (upload := job.upload):
        return job

    def progress(done: float, doing: str) -> None:
        jobs.advance(service, job_id, progress=round(done, 3), doing=doing)

    # Spark reads a key's newest version, takes parts of a key for a pattern, and knows gzip only by its ending.
    packed = files.read(upload.key, upload.version, 0, 2) == b"\x1f\x8b"
    table = f"{SCRATCH}{job_id}/table" + ".gz" * packed
    files.copy(upload.key, upload.version, table)
    try:
        spark, address = SparkSession.builder.getOrCreate(), f"s3://{files.bucket}/{table}"
        trained = train_on_spark(spark, address, job.settings, service.history, progress, job.filename)
    except InputError as error:
        return jobs.fail(service, job_id, str(error))
    finally:
        files.delete(table)
    store.write_json(files, layout.job_file(job_id, "run.json"), trained.run)
    with files.write(layout.version_file(job.model, job_id, "model.rowcast")) as file:
        file.write(trained.model.to_bytes())
    return steps.adopt(service, job_id)
