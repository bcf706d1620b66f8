"""The CDK app, one construct a concern, and the commands that go with a deployment."""
