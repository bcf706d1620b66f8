"""Spark's errors as messages with a cause and a remedy."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

from rowcast.errors import InputError, quoted

_OUR_ERROR = re.compile(r"^rowcast\.errors\.(?:Input|Limit)Error: (.+)$", re.MULTILINE)
_FAULTS = {
    r"Cannot run program|No module named '?(rowcast|pyarrow|pandas)|PYTHON_VERSION_MISMATCH": "Spark's workers have no "
    "Python of this version with Rowcast in it. Install one there, or send one with the job, and name it in "
    "PYSPARK_PYTHON.",
    r"No module named 'torch'": 'The deep method needs PyTorch on every worker. Install Rowcast\'s "deep" extra there.',
    r"DirectByteBuffer\.<init>\(long, int\) not available": "Spark 3.5 cannot pass rows to Python on this version of "
    "Java. Set JAVA_HOME to Java 17.",
    r"AccessControlException|AccessDeniedException": "The cluster may not read {name}, or may not write the result. "
    "Give its user or role access.",
    r"\[PATH_NOT_FOUND\]": "Spark finds no file or folder {name}. Check the name.",
    r"Relative path in absolute URI": "{name} has a colon in a file's name, which Spark cannot open. Rename the file.",
    r"Conflicting (directory structures|partition column names)": "{name} has folders of different layouts. Name the "
    "folder of one table.",
    r"is not a Parquet file|CANNOT_READ_FILE_FOOTER|ParquetDecodingException": "{name} holds a damaged or unfinished "
    "Parquet file, or a file of another kind. Export it again, alone in its folder.",
    r"CANNOT_MERGE_SCHEMAS|SchemaColumnConvertNotSupported": "{name} has parts whose columns differ in type. Export it "
    "again.",
    r"Illegal Parquet type|COLUMN_ALREADY_EXISTS|UNSUPPORTED_DATA_TYPE": "{name} has a column that Spark cannot read: "
    "a name used twice, or a type such as a time without a date. Change that column, or export the table as CSV.",
    r"Unexpected end of input stream|not a gzip file": "{name} is a damaged or unfinished gzip file. Copy or pack it "
    "again.",
    r"native \w+ library not available": "{name} is packed in a way that this cluster cannot unpack. Use gzip.",
    r"UnsupportedFileSystemException|ClassNotFoundException: Class \S+FileSystem": "{name} is on a file system for "
    "which this cluster has no Hadoop connector. Outside EMR, S3 needs hadoop-aws and an s3a:// address.",
    r"File file:.* does not exist": "{name} is not on every machine of the cluster. Put it on storage that they share.",
}


@contextmanager
def plain_errors(name: str) -> Iterator[None]:
    """Spark hands a task's error to the driver as text inside its own. `name` is what messages call the table."""
    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        text = str(error)
        if ours := _OUR_ERROR.search(text):
            raise InputError(ours[1]) from None
        for pattern, message in _FAULTS.items():
            if re.search(pattern, text):
                raise InputError(message.format(name=quoted(name))) from None
        raise
