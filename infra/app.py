"""`cdk deploy` runs this. Synthesis fails if cdk-nag finds anything that has not been accepted with a reason."""

from typing import Any

from aws_cdk import App, Validations
from cdk_nag import AwsSolutionsChecks

from infra.bundles import Bundles
from infra.options import Options
from infra.stack import RowcastStack


def synthesise(app: App, bundles: Bundles, **properties: Any) -> None:
    given = {name: app.node.try_get_context(name) for name in Options.model_fields}
    options = Options(**{name: value for name, value in given.items() if value is not None})
    RowcastStack(app, options, bundles, **properties)
    Validations.of(app).add_plugins(AwsSolutionsChecks(app))
    app.synth()


if __name__ == "__main__":
    synthesise(App(), Bundles())
