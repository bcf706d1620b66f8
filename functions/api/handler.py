from rowcast.aws.deployment import deployment, setting
from rowcast.aws.gateway import adapter, routes
from rowcast.web import SignIn, mount

app = routes()
mount(app, SignIn(domain=setting("SIGN_IN_PAGE"), client_id=setting("CLIENT_ID")), [deployment().files.origin])
handler = adapter(app)
