"""The container images. CDK builds them with Docker when it deploys; synthesis needs none."""

from aws_cdk import aws_ecr_assets as ecr_assets
from constructs import Construct

from infra.bundles import ROOT


def image(scope: Construct, target: str, arguments: dict[str, str]) -> ecr_assets.DockerImageAsset:
    """The platform is pinned, as an image built on an ARM laptop would not start."""
    platform = ecr_assets.Platform.LINUX_AMD64
    return ecr_assets.DockerImageAsset(
        scope, f"{target.title()}Image", directory=str(ROOT), target=target, platform=platform, build_args=arguments
    )
