"""Exceptions to cdk-nag's rules. Each is made on the construct that needs it, with its reason."""

from collections.abc import Iterable
from typing import Any

from aws_cdk import Acknowledgment, Stack, Validations
from constructs import IConstruct


def accept(construct: IConstruct, reason: str, *rules: str) -> None:
    for rule in rules:
        Validations.of(construct).acknowledge(Acknowledgment(id=f"AwsSolutions-{rule}", reason=reason))


def accept_wildcards(role: IConstruct, reason: str, resources: Iterable[str]) -> None:
    """For just these resources: any other wildcard in the role's policy is still reported."""
    names = [_as_reported(Stack.of(role).resolve(resource)) for resource in resources]
    accept(role, reason, *(f"IAM5[Resource::{name}]" for name in names if "*" in name))


def _as_reported(value: Any) -> str:
    match value:
        case {"Fn::Join": [separator, parts]}:
            return str(separator).join(map(_as_reported, parts))
        case {"Fn::GetAtt": [resource, attribute]}:
            return f"<{resource}.{attribute}>"
        case {"Ref": name}:
            return f"<{name}>"
    return str(value)
