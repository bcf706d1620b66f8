from typing import Any

from rowcast.aws.deployment import deployment
from rowcast.service import access


def handler(event: dict[str, Any], context: object) -> dict[str, bool]:
    """API Gateway remembers the answer for a while, so the routes check again: for scope, expiry and revocation."""
    token = event["identitySource"][0].partition(" ")[2].strip()
    return {"isAuthorized": access.caller_for(deployment(), token) is not None}
