"""The HTTP API, which also serves the web app."""

import json

from aws_cdk import Duration
from aws_cdk import aws_apigatewayv2 as http
from aws_cdk import aws_apigatewayv2_authorizers as authorizers
from aws_cdk import aws_apigatewayv2_integrations as integrations
from constructs import Construct

from infra.checks import accept
from infra.lambdas import Lambdas, expiring_log

PUBLIC = ("/", "/config.json", "/static/{proxy+}")
_LOGGED = ("requestId", "requestTime", "routeKey", "status", "responseLatency", "identity.sourceIp", "error.message")


class Gateway(Construct):
    def __init__(self, scope: Construct) -> None:
        super().__init__(scope, "Gateway")
        self.api = http.HttpApi(self, "Api", api_name="Rowcast", create_default_stage=False)
        self.address = self.api.api_endpoint
        stage = http.HttpStage(
            self,
            "Stage",
            http_api=self.api,
            auto_deploy=True,
            throttle=http.ThrottleSettings(rate_limit=100, burst_limit=200),
        ).node.default_child
        assert isinstance(stage, http.CfnStage)
        stage.access_log_settings = http.CfnStage.AccessLogSettingsProperty(
            destination_arn=expiring_log(self, "Log").log_group_arn,
            format=json.dumps({name: f"$context.{name}" for name in _LOGGED}),
        )

    def route_to(self, functions: Lambdas) -> None:
        """Apart from the constructor, because the functions need the address."""
        authoriser = authorizers.HttpLambdaAuthorizer(
            "TokenOrKey",
            functions.authorise,
            response_types=[authorizers.HttpLambdaResponseType.SIMPLE],
            results_cache_ttl=Duration.minutes(5),
        )
        api = integrations.HttpLambdaIntegration("Api", functions.api)
        classify = integrations.HttpLambdaIntegration("Classify", functions.classify)
        for path, method, integration in (
            ("/v1/models/{name}/classify", http.HttpMethod.POST, classify),
            ("/v1/{proxy+}", http.HttpMethod.ANY, api),
            ("/openapi.json", http.HttpMethod.GET, api),
        ):
            self.api.add_routes(path=path, methods=[method], integration=integration, authorizer=authoriser)
        for path in PUBLIC:
            (route,) = self.api.add_routes(path=path, methods=[http.HttpMethod.GET], integration=api)
            accept(route, "The page's own files hold no data, and must load before anyone can sign in.", "APIG4")
