"""Whether a token is a current one from the stack's Cognito user pool."""

from functools import cache
from typing import TYPE_CHECKING

from rowcast.aws.deployment import setting

if TYPE_CHECKING:
    import jwt


def signed_in(token: str | None) -> bool:
    import jwt  # Callers with keys never pay for this import.

    try:
        key = _keys(setting("ISSUER")).get_signing_key_from_jwt(token or "")
        options: jwt.types.Options = {"require": ["exp", "iss"], "verify_iat": False}  # Clocks differ by a moment.
        claims = jwt.decode(token or "", key, ["RS256"], options, issuer=setting("ISSUER"))
    except jwt.PyJWKClientConnectionError:
        raise  # Not the caller's fault, so no reason to sign them out.
    except jwt.PyJWTError:
        return False
    # An access token names its client in client_id, where an ID token has aud.
    return claims.get("token_use") == "access" and claims.get("client_id") == setting("CLIENT_ID")


@cache
def _keys(issuer: str) -> "jwt.PyJWKClient":
    import jwt

    return jwt.PyJWKClient(f"{issuer}/.well-known/jwks.json", lifespan=3600, timeout=5)
