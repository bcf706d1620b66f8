"""One machine has one user: whoever holds the server's token or, if it has none, anyone who can reach it."""

import hashlib
import hmac
from functools import cached_property


class TokenHolder:
    """Another token is another user, so the keys and upload addresses of the earlier one end."""

    def __init__(self, token: str | None) -> None:
        self._token = token

    def signed_in(self, token: str) -> str | None:
        return self._user if self._token is None or hmac.compare_digest(token.encode(), self._token.encode()) else None

    def is_active(self, user: str) -> bool:
        return user == self._user

    @cached_property
    def _user(self) -> str:
        """This is stored, and a person may have chosen the token, so the hash is a slow one."""
        if self._token is None:
            return "anyone"
        return hashlib.pbkdf2_hmac("sha256", self._token.encode(), b"rowcast token holder", 200_000, 16).hex()
