import gc

gc.set_threshold(200_000)  # Looking for garbage among the imports would take a tenth of a cold start.

from rowcast.aws.gateway import adapter, routes  # noqa: E402

handler = adapter(routes(only_classify=True))
