"""Email about failures and cost."""

import os

from aws_cdk import Annotations, CfnParameter, Duration, Stack
from aws_cdk import aws_budgets as budgets
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_cloudwatch_actions as actions
from aws_cdk import aws_iam as iam
from aws_cdk import aws_sns as sns
from constructs import Construct

from infra.options import Options

# Anywhere else, CloudFormation refuses a whole template that has a budget in it.
BUDGET_REGIONS = {
    *("ap-northeast-1", "ap-northeast-2", "ap-south-1", "ap-southeast-1", "ap-southeast-2"),
    *("eu-central-1", "eu-west-1", "eu-west-2", "eu-west-3", "me-south-1"),
    *("ca-central-1", "sa-east-1", "us-east-1", "us-east-2", "us-west-1", "us-west-2"),
}


class Alerts(Construct):
    def __init__(self, scope: Construct) -> None:
        super().__init__(scope, "Alerts")
        stack = Stack.of(self)
        # A parameter, because CloudFormation refuses a first deployment without the address, and then remembers it.
        email = CfnParameter(stack, "Email", description="Where alerts go.", allowed_pattern=r"[^@\s]+@[^@\s]+")
        self.topic = sns.Topic(self, "Topic", enforce_ssl=True)
        self.topic.add_to_resource_policy(
            iam.PolicyStatement(
                principals=[iam.ServicePrincipal("cloudwatch.amazonaws.com")],
                actions=["sns:Publish"],
                resources=[self.topic.topic_arn],
                conditions={"StringEquals": {"aws:SourceAccount": stack.account}},
            )
        )
        address = self._address = email.value_as_string
        sns.Subscription(self, "Email", topic=self.topic, protocol=sns.SubscriptionProtocol.EMAIL, endpoint=address)

    def on_cost(self, options: Options) -> None:
        region = os.environ.get("CDK_DEFAULT_REGION", "us-east-1")  # CDK's command sets it to where it will deploy.
        if region not in BUDGET_REGIONS:
            advice = f"CloudFormation cannot make a budget in {region}. For an email about cost, make one in Billing."
            Annotations.of(self).add_warning_v2("rowcast:noBudget", advice)
            return
        dollars = CfnParameter(
            Stack.of(self), "MonthlyDollars", description="The cost that is worth an email.", type="Number", default=20
        )
        budget = budgets.CfnBudget
        budget(
            self,
            "Budget",
            budget=budget.BudgetDataProperty(
                budget_type="COST",
                time_unit="MONTHLY",
                budget_limit=budget.SpendProperty(amount=dollars.value_as_number, unit="USD"),
                # Otherwise a new account's credits hide its cost until they are used up.
                cost_types=budget.CostTypesProperty(include_credit=False, include_refund=False),
                cost_filters={"TagKeyValue": [f"user:rowcast${options.name}"]} if options.cost_of == "stack" else None,
            ),
            notifications_with_subscribers=[
                budget.NotificationWithSubscribersProperty(
                    notification=budget.NotificationProperty(
                        notification_type=kind, comparison_operator="GREATER_THAN", threshold=100
                    ),
                    subscribers=[budget.SubscriberProperty(subscription_type="EMAIL", address=self._address)],
                )
                for kind in ("ACTUAL", "FORECASTED")
            ],
        )

    def on_any(self, name: str, metric: cloudwatch.Metric, advice: str) -> None:
        alarm = metric.with_(period=Duration.minutes(5)).create_alarm(
            self,
            name,
            alarm_description=advice,
            threshold=1,
            evaluation_periods=1,
            treat_missing_data=cloudwatch.TreatMissingData.NOT_BREACHING,
        )
        alarm.add_alarm_action(actions.SnsAction(self.topic))
