"""The functions, each with its own role, log and packages."""

from pathlib import Path
from typing import Any

from aws_cdk import AssetHashType, Duration, RemovalPolicy, Size
from aws_cdk import aws_ecr_assets as ecr_assets
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_logs as logs
from constructs import Construct

from infra.bundles import Bundles
from infra.checks import accept, accept_wildcards
from infra.roles import NEEDS, role_for
from infra.storage import SCAN_SECONDS, Storage
from rowcast.service.resources import Capacity

# Memory in MB, which also buys CPU (a whole core at 1,769), and seconds. A new account allows 3,008 MB at most.
_SIZES = {
    "scan": (3008, SCAN_SECONDS),
    "select": (1769, 60),
    "control": (1024, 120),
    "train": (Capacity().lambda_memory_mb, 900),
    "authorise": (1769, 10),
    "classify": (2048, 29),
    "api": (1769, 29),
}
_DISK_GB = {"scan": 2, "train": 4}


def expiring_log(scope: Construct, name: str) -> logs.LogGroup:
    return logs.LogGroup(scope, name, retention=logs.RetentionDays.ONE_MONTH, removal_policy=RemovalPolicy.DESTROY)


class Lambdas(Construct):
    def __init__(
        self,
        scope: Construct,
        bundles: Bundles,
        image: ecr_assets.DockerImageAsset,
        storage: Storage,
        environment: dict[str, str],
    ) -> None:
        super().__init__(scope, "Functions")
        self._storage, self._environment = storage, environment
        runtime = lambda_.Runtime(f"python{bundles.python[0]}.{bundles.python[1]}", lambda_.RuntimeFamily.PYTHON)
        layer = lambda_.LayerVersion(self, "Rowcast", code=_code(bundles.layer()))

        def zipped(name: str) -> lambda_.Function:
            code, handler = _code(bundles.function(name)), f"functions.{name}.handler.handler"
            function = self._function(name, code=code, handler=handler, runtime=runtime, layers=[layer])
            accept(function, "The runtime is the deployer's own Python, which compiled the bytecode.", "L1")
            return function

        self.scan, self.select, self.control = zipped("scan"), zipped("select"), zipped("control")
        self.authorise, self.classify, self.api = zipped("authorise"), zipped("classify"), zipped("api")
        code = lambda_.Code.from_ecr_image(image.repository, tag_or_digest=image.image_tag)
        self.train = self._function(
            "train", code=code, handler=lambda_.Handler.FROM_IMAGE, runtime=lambda_.Runtime.FROM_IMAGE
        )

    def _function(self, name: str, **code: Any) -> lambda_.Function:
        megabytes, seconds = _SIZES[name]
        log = expiring_log(self, f"{name.title()}Log")
        role = role_for(self, f"{name.title()}Role", "lambda", NEEDS[name], self._storage, log)
        accept_wildcards(role, "X-Ray's actions take no resource.", ["*"])
        return lambda_.Function(
            self,
            name.title(),
            description=f"Rowcast: {name}",
            architecture=lambda_.Architecture.X86_64,
            memory_size=megabytes,
            timeout=Duration.seconds(seconds),
            ephemeral_storage_size=Size.gibibytes(_DISK_GB[name]) if name in _DISK_GB else None,
            role=role,
            log_group=log,
            tracing=lambda_.Tracing.ACTIVE,
            environment=self._environment,
            **code,
        )


def _code(folder: Path) -> lambda_.Code:
    """The folder's name already is a hash of its contents."""
    return lambda_.Code.from_asset(str(folder), asset_hash=folder.name, asset_hash_type=AssetHashType.CUSTOM)
