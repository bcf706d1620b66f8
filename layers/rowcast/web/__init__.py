"""The web app: static files that call the HTTP API, served the same way on one machine and on AWS."""

from rowcast.web.site import SignIn, mount

__all__ = ["SignIn", "mount"]
