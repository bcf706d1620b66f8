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
# Jobs may have no way out to the internet, and on Lambda they can write only to /tmp.
ENV ROWCAST_TEXT_MODEL=/opt/all-MiniLM-L6-v2 HF_HOME=/tmp/huggingface
RUN python -m rowcast.training.text.pretrained "$ROWCAST_TEXT_MODEL" && rm -rf "$HF_HOME"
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
ENV ROWCAST_TEXT_MODEL=/opt/all-MiniLM-L6-v2 HF_HOME=/tmp/huggingface
RUN venv/bin/python -m rowcast.training.text.pretrained "$ROWCAST_TEXT_MODEL" && rm -rf "$HF_HOME"
WORKDIR /home/hadoop
USER hadoop:hadoop
