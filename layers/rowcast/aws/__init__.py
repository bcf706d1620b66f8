"""The service on AWS: files in S3, records and execution profiles in DynamoDB, and jobs run by Step Functions."""
