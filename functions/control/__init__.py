"""The state machine's light steps, and the end of executions that were cut short."""
