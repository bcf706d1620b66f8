"""Tables beyond one machine: scan, training and classifying as map and reduce functions over the core's own code.

Only `spark` and `spark_table` import PySpark. Everything else runs on any `cluster.Cluster`, this process included.
"""
