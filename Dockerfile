ARG SPARK_IMAGE=amazonlinux:2023

# Either image has PyTorch only if TORCH_INDEX names the index of its CPU builds: the usual one brings several GB of CUDA.

# Trains and classifies files on Lambda, Fargate and EC2.
FROM amazon/aws-lambda-python:3.12 AS job
RUN dnf install --assumeyes libgomp && dnf clean all
COPY constraints.txt /tmp/
ARG TORCH_INDEX=""
RUN if [ -n "$TORCH_INDEX" ]; then \
    pip install --no-cache-dir --constraint /tmp/constraints.txt --index-url "$TORCH_INDEX" --no-deps torch; fi
COPY . /tmp/rowcast
RUN cd /tmp/rowcast && touch README.md \
    && pip install --no-cache-dir --constraint constraints.txt ".[aws${TORCH_INDEX:+,deep}]" \
    && cp -r functions "$LAMBDA_TASK_ROOT" && chmod -R a+rX "$LAMBDA_TASK_ROOT" && rm -rf /tmp/rowcast
CMD ["functions.train.handler.handler"]

# Only where the deployer has turned Spark on, and named EMR's base image. PySpark itself comes with that.
FROM $SPARK_IMAGE AS spark
USER root
RUN dnf install --assumeyes libgomp python3.11 && dnf clean all
WORKDIR /opt/rowcast
COPY constraints.txt ./
ARG TORCH_INDEX=""
RUN python3.11 -m venv venv && if [ -n "$TORCH_INDEX" ]; then \
    venv/bin/pip install --no-cache-dir --constraint constraints.txt --index-url "$TORCH_INDEX" --no-deps torch; fi
COPY . ./
RUN chmod -R a+rX functions layers && touch README.md \
    && venv/bin/pip install --no-cache-dir --constraint constraints.txt ".[aws${TORCH_INDEX:+,deep}]"
WORKDIR /home/hadoop
USER hadoop:hadoop
