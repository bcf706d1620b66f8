"""The users of the stack's Cognito pool."""

import time
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from rowcast.aws.clients import client, ignoring

if TYPE_CHECKING:
    import jwt

REMEMBERED_SECONDS = 60


class CognitoUsers:
    """A user is known by their `sub`, which Cognito never gives to another, even one with the same address."""

    def __init__(self, pool: str, client_id: str) -> None:
        self._pool, self._client_id = pool, client_id
        # A pool has one of two forms of issuer, and its owner may change from one to the other.
        region = pool.partition("_")[0]
        self.issuers = [f"https://{form}cognito-idp.{region}.amazonaws.com/{pool}" for form in ("", "issuer-")]

    def signed_in(self, token: str) -> str | None:
        import jwt  # Callers with keys never pay for this import.

        try:
            issuer = jwt.decode(token, options={"verify_signature": False}).get("iss")
            if issuer not in self.issuers:
                return None
            key = _keys(issuer).get_signing_key_from_jwt(token)
            options: jwt.types.Options = {"require": ["exp", "sub"], "verify_iat": False}  # Clocks differ by a moment.
            claims = jwt.decode(token, key, ["RS256"], options, issuer=issuer)
        except jwt.PyJWKClientConnectionError:
            raise  # Not the caller's fault, so no reason to sign them out.
        except jwt.PyJWTError:
            return None
        # An access token names its client in client_id, where an ID token has aud.
        is_ours = claims.get("token_use") == "access" and claims.get("client_id") == self._client_id
        return str(claims["sub"]) if is_ours and self.is_active(claims["sub"]) else None

    def is_active(self, user: str) -> bool:
        """Cognito is asked once for each user in each period of `REMEMBERED_SECONDS`."""
        return _is_enabled(self._pool, user, int(time.time() // REMEMBERED_SECONDS))


@lru_cache(maxsize=1024)
def _is_enabled(pool: str, user: str, period: int) -> bool:
    with ignoring("UserNotFoundException"):
        return bool(client("cognito-idp").admin_get_user(UserPoolId=pool, Username=user)["Enabled"])
    return False


@cache
def _keys(issuer: str) -> "jwt.PyJWKClient":
    import jwt

    return jwt.PyJWKClient(f"{issuer}/.well-known/jwks.json", lifespan=3600, timeout=5)
