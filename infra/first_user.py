"""`python -m infra.first_user EMAIL`: invites someone to the deployed stack, and makes a key for their scripts."""

import argparse
import sys

from botocore.exceptions import BotoCoreError, ClientError
from pynamodb.exceptions import PynamoDBException

from infra.account import add_stack_options, stack_outputs, use_region
from rowcast.aws.clients import client, error_code
from rowcast.aws.dynamo import DynamoRecords
from rowcast.service import access
from rowcast.service.storage.records import Caller


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m infra.first_user", description=__doc__)
    parser.add_argument("email")
    add_stack_options(parser)
    parser.add_argument("--no-key", action="store_true", help="for someone who will use only the web app")
    given = parser.parse_args(arguments)
    use_region(given.region)
    try:
        outputs = stack_outputs(given.stack)
        print(_invite(outputs["UserPool"], given.email), f"Sign in at {outputs['Address']}/", sep="\n")
        if not given.no_key:
            print(_key(outputs["UserPool"], outputs["Records"], given.email))
    except (BotoCoreError, ClientError, PynamoDBException) as error:
        print(f"{error}\nCheck the address, --stack, --region and your AWS profile.", file=sys.stderr)
        return 2
    return 0


def _invite(pool: str, email: str) -> str:
    # A verified address is what lets them reset a forgotten password.
    attributes = [{"Name": "email", "Value": email}, {"Name": "email_verified", "Value": "true"}]
    request = {"UserPoolId": pool, "Username": email, "DesiredDeliveryMediums": ["EMAIL"]}
    cognito = client("cognito-idp")
    try:
        cognito.admin_create_user(**request, UserAttributes=attributes)
    except ClientError as error:
        if error_code(error) != "UsernameExistsException":
            raise
        if cognito.admin_get_user(UserPoolId=pool, Username=email)["UserStatus"] != "FORCE_CHANGE_PASSWORD":
            return f"{email} already has a password."
        cognito.admin_create_user(**request, MessageAction="RESEND")
    return f"{email} has been sent a temporary password."


def _key(pool: str, records: str, email: str) -> str:
    """It is that user's, and ends when they are disabled or deleted."""
    user = client("cognito-idp").admin_get_user(UserPoolId=pool, Username=email)
    if not user["Enabled"]:
        return f"No key was made, as {email} is disabled. Enable the user in Cognito, and run this again."
    (sub,) = (one["Value"] for one in user["UserAttributes"] if one["Name"] == "sub")
    _, secret = access.create_key(DynamoRecords(records), email, maker=Caller(user=sub))
    return f"A key for scripts, shown only now: {secret}"


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
