"""The image's entry points: as a Lambda, as a container, and as Spark's driver."""
