"""The stack on moto, in this process, with the real handlers: for the tests and `python -m infra.demo`."""
