from rowcast.aws.gateway import adapter, routes

handler = adapter(routes(only_classify=True))
