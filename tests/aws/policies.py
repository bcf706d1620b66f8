"""Whether the synthesised roles allow a recorded call, by the actions and resources of IAM's reference."""

from fnmatch import fnmatchcase

_HERE = "us-east-1:123456789012"
_FOR_ALL = "ForAllValues:StringLike"
_S3_UPLOADS = ("PutObject", "CreateMultipartUpload", "UploadPart", "CompleteMultipartUpload", "CopyObject")


def listed(value):
    return value if isinstance(value, list) else [value]


def statements(cloud, role):
    policies = [one for id_, one in cloud.deployed.resolved["Resources"].items() if id_.startswith(f"{role}Default")]
    return [statement for policy in policies for statement in policy["Properties"]["PolicyDocument"]["Statement"]]


def allows(cloud, role, action, resource, leading_key=""):
    return any(
        one["Effect"] == "Allow"
        and action in listed(one["Action"])
        and any(fnmatchcase(resource, pattern) for pattern in listed(one["Resource"]))
        and fnmatchcase(leading_key, one.get("Condition", {}).get(_FOR_ALL, {}).get("dynamodb:LeadingKeys", "*"))
        for one in statements(cloud, role)
    )


def refused(cloud):
    """What the calls so far needed and their roles lack."""
    needs = {(call.role, *need) for call in list(cloud.calls) for need in _needs(cloud, *call[1:])}
    return sorted(need for need in needs if not allows(cloud, *need))


def _needs(cloud, service, operation, request):
    match service, operation:
        case "s3", _:
            return _s3_needs(operation, request)
        case "dynamodb", _:
            index = f"/index/{request['IndexName']}" if "IndexName" in request else ""
            key = (request.get("Item") or request.get("Key") or {}).get("collection", {}).get("S", "")
            return [(f"dynamodb:{operation}", f"arn:aws:dynamodb:{_HERE}:table/{request['TableName']}{index}", key)]
        case "stepfunctions", _:
            return [(f"states:{operation}", request.get("executionArn") or request.get("stateMachineArn", "*"))]
        case "cognito-idp", _:
            return [(f"cognito-idp:{operation}", f"arn:aws:cognito-idp:{_HERE}:userpool/{request['UserPoolId']}")]
        case "service-quotas", _:
            return [(f"servicequotas:{operation}", "*")]
        case "lambda", "Invoke":
            return [("lambda:InvokeFunction", request["FunctionName"])]
        case "ecs", "RunTask":
            (task,) = cloud.deployed.all("ECS::TaskDefinition")
            passed = [("iam:PassRole", task[role]) for role in ("TaskRoleArn", "ExecutionRoleArn")]
            tagged = ("ecs:TagResource", f"arn:aws:ecs:{_HERE}:task/{request['cluster']}/new")
            return [("ecs:RunTask", request["taskDefinition"]), tagged, *passed]
        case "ecs", _:
            return [(f"ecs:{operation}", task) for task in request.get("tasks") or [request["task"]]]
        case "ec2", "RunInstances":
            template, made = request["LaunchTemplate"]["LaunchTemplateId"], ("instance/new", "volume/new")
            used = (f"launch-template/{template}", f"subnet/{request['SubnetId']}", "network-interface/new", *made)
            return [
                *(("ec2:RunInstances", f"arn:aws:ec2:{_HERE}:{name}") for name in used),
                *(("ec2:CreateTags", f"arn:aws:ec2:{_HERE}:{name}") for name in made),
                ("ec2:RunInstances", "arn:aws:ec2:us-east-1::image/any"),
            ]
        case "ec2", "DescribeInstances":
            return [("ec2:DescribeInstances", "*")]
        case "ec2", _:
            return [(f"ec2:{operation}", f"arn:aws:ec2:{_HERE}:instance/{id_}") for id_ in request["InstanceIds"]]
        case "emr-serverless", _:
            application = f"arn:aws:emr-serverless:{_HERE}:/applications/{request['applicationId']}"
            if operation == "StartJobRun":
                return [("emr-serverless:StartJobRun", application), ("iam:PassRole", request["executionRoleArn"])]
            return [(f"emr-serverless:{operation}", f"{application}/jobruns/{request['jobRunId']}")]
    raise AssertionError(f"Add what {service} {operation} needs.")


def _s3_needs(operation, request):
    bucket = f"arn:aws:s3:::{request['Bucket']}"

    def read(source):
        return "s3:GetObjectVersion" if source.get("VersionId") else "s3:GetObject", f"{bucket}/{source['Key']}"

    if operation in ("GetObject", "HeadObject"):
        return [read(request), ("s3:ListBucket", bucket)]
    if operation == "CopyObject" and request.get("TaggingDirective") != "REPLACE":
        return [("s3:PutObjectTagging", f"{bucket}/{request['Key']}")]
    if operation in _S3_UPLOADS:
        return [("s3:PutObject", f"{bucket}/{request['Key']}"), *map(read, listed(request.get("CopySource", [])))]
    if operation == "DeleteObjects":
        return [("s3:DeleteObjectVersion", f"{bucket}/{one['Key']}") for one in request["Delete"]["Objects"]]
    return [({"ListObjectVersions": "s3:ListBucketVersions"}[operation], bucket)]
