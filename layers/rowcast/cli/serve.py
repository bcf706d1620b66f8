"""`rowcast serve`"""

import math
import os
import socket
from argparse import Namespace
from contextlib import suppress

from rowcast.errors import InputError, quoted
from rowcast.files import home

_EXPLORE_MINUTES = 30
_TOKEN_CHARACTERS = 16


def run(arguments: Namespace) -> None:
    import uvicorn

    from rowcast import web
    from rowcast.local.app import is_loopback, local_app
    from rowcast.local.home import Home
    from rowcast.local.launcher import WorkerLauncher
    from rowcast.service.access import PREFIX

    token = os.environ.get("ROWCAST_TOKEN", "").strip() or None
    minutes = _EXPLORE_MINUTES if arguments.explore_minutes is None else arguments.explore_minutes
    if not 0 <= minutes < math.inf:
        raise InputError(f"--explore-minutes cannot be {minutes:g}. Give a number from 0, which turns exploring off.")
    if token and (not token.isascii() or token.startswith(PREFIX)):
        raise InputError(f"ROWCAST_TOKEN must be ASCII, and not start with {PREFIX} as API keys do. Choose another.")
    if not is_loopback(arguments.host) and len(token or "") < _TOKEN_CHARACTERS:
        raise InputError(
            f"Other machines could reach {quoted(arguments.host)}, so it needs a token. Set ROWCAST_TOKEN to a secret "
            f"of at least {_TOKEN_CHARACTERS} characters."
        )
    launcher = WorkerLauncher(home().absolute(), minutes)
    app = local_app(Home(home().absolute(), launcher, token))
    web.mount(app)
    with _listen(arguments.host, arguments.port) as listener, launcher, suppress(KeyboardInterrupt):
        host, port = listener.getsockname()[:2]
        print(f"Rowcast is at http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, ws="none", timeout_keep_alive=75, timeout_graceful_shutdown=3
        )
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0].rstrip(".")
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
