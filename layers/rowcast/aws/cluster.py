"""Training a job's table on the Spark cluster whose driver this is."""

from pyspark.sql import SparkSession

from rowcast.aws.bucket import SCRATCH, S3Files
from rowcast.mapreduce.spark import train_on_spark
from rowcast.service.ports import Service
from rowcast.service.running import steps
from rowcast.service.running.stepping import Progress, step, unless_stopped
from rowcast.service.storage import layout, traces
from rowcast.service.storage.records import Job


@step
def train(service: Service, job: Job) -> Job:
    files = service.files
    assert isinstance(files, S3Files)
    if job.outcome or not (upload := job.upload):
        return job
    progress = Progress(service, job, "training")
    progress(0, "Starting Spark")
    # Spark reads a key's newest version, takes parts of a key for a pattern, and knows gzip only by its ending.
    packed = files.read(upload.key, upload.version, 0, 2) == b"\x1f\x8b"
    table = f"{SCRATCH}{job.id}/table" + ".gz" * packed
    files.copy(upload.key, upload.version, table)
    try:
        spark, address = SparkSession.builder.getOrCreate(), f"s3://{files.bucket}/{table}"
        trained = train_on_spark(spark, address, job.settings, service.history, progress, job.filename)
    finally:
        files.delete(table)
    with unless_stopped(service, job):
        traces.keep_run(files, job, trained.run)
        with files.write(layout.version_file(job.model, job.id, "model.rowcast")) as file:
            file.write(trained.model.to_bytes())
    return steps.adopt(service, job.id)
