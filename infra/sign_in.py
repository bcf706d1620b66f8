"""The team's Cognito users, and the hosted page on which they sign in."""

from aws_cdk import Duration, Fn, RemovalPolicy, Stack
from aws_cdk import aws_cognito as cognito
from constructs import Construct

from infra.checks import accept


class SignIn(Construct):
    def __init__(self, scope: Construct, address: str) -> None:
        super().__init__(scope, "SignIn")
        stack = Stack.of(self)
        self.pool = cognito.UserPool(
            self,
            "Users",
            self_sign_up_enabled=False,
            sign_in_aliases=cognito.SignInAliases(email=True),
            sign_in_case_sensitive=False,
            account_recovery=cognito.AccountRecovery.EMAIL_ONLY,
            feature_plan=cognito.FeaturePlan.LITE,
            password_policy=cognito.PasswordPolicy(
                min_length=12, require_digits=True, require_lowercase=True, require_symbols=True, require_uppercase=True
            ),
            removal_policy=RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
        )
        accept(self.pool, "Required MFA cannot be turned off again, so that choice is the deployer's.", "COG2")
        accept(self.pool, "Threat protection needs the Plus plan, which has no free users.", "COG8")
        client = self.pool.add_client(
            "WebApp",
            prevent_user_existence_errors=True,
            access_token_validity=Duration.minutes(15),
            refresh_token_validity=Duration.days(7),
            o_auth=cognito.OAuthSettings(
                flows=cognito.OAuthFlows(authorization_code_grant=True),
                scopes=[cognito.OAuthScope.OPENID],
                callback_urls=[f"{address}/"],
                logout_urls=[f"{address}/"],
            ),
        )
        # The prefix must be unique in the region, and the stack's id ends in a UUID.
        prefix = f"rowcast-{Fn.select(2, Fn.split('/', stack.stack_id))}"
        domain = self.pool.add_domain("Page", cognito_domain=cognito.CognitoDomainOptions(domain_prefix=prefix))
        self.environment = {
            "ROWCAST_USER_POOL": self.pool.user_pool_id,
            "ROWCAST_CLIENT_ID": client.user_pool_client_id,
            "ROWCAST_SIGN_IN_PAGE": domain.base_url(),
        }
