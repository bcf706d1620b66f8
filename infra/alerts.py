"""Email about failures and cost."""

from aws_cdk import CfnParameter, Duration, Stack
from aws_cdk import aws_budgets as budgets
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_cloudwatch_actions as actions
from aws_cdk import aws_iam as iam
from aws_cdk import aws_sns as sns
from constructs import Construct


class Alerts(Construct):
    def __init__(self, scope: Construct) -> None:
        super().__init__(scope, "Alerts")
        stack = Stack.of(self)
        # Parameters, because CloudFormation refuses a first deployment without the address, and then remembers it.
        email = CfnParameter(stack, "Email", description="Where alerts go.", allowed_pattern=r"[^@\s]+@[^@\s]+")
        dollars = CfnParameter(
            stack, "MonthlyDollars", description="The account's cost that is worth an email.", type="Number", default=20
        )
        self._topic = sns.Topic(self, "Topic", enforce_ssl=True)
        self._topic.add_to_resource_policy(
            iam.PolicyStatement(
                principals=[iam.ServicePrincipal("cloudwatch.amazonaws.com")],
                actions=["sns:Publish"],
                resources=[self._topic.topic_arn],
                conditions={"StringEquals": {"aws:SourceAccount": stack.account}},
            )
        )
        address = email.value_as_string
        sns.Subscription(self, "Email", topic=self._topic, protocol=sns.SubscriptionProtocol.EMAIL, endpoint=address)

        # A budget on the cost tag would stay at zero, silently, until someone activated that tag in Billing.
        budget = budgets.CfnBudget
        budget(
            self,
            "Budget",
            budget=budget.BudgetDataProperty(
                budget_type="COST",
                time_unit="MONTHLY",
                budget_limit=budget.SpendProperty(amount=dollars.value_as_number, unit="USD"),
            ),
            notifications_with_subscribers=[
                budget.NotificationWithSubscribersProperty(
                    notification=budget.NotificationProperty(
                        notification_type=kind, comparison_operator="GREATER_THAN", threshold=100
                    ),
                    subscribers=[budget.SubscriberProperty(subscription_type="EMAIL", address=address)],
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
        alarm.add_alarm_action(actions.SnsAction(self._topic))
