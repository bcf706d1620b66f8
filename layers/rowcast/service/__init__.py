"""Jobs, models and routes, written once over the interfaces in `ports`.

A job is a record that steps move forward. Every step is idempotent and every write conditional, so whoever runs them (a
state machine on AWS, a loop locally) may repeat any step after any failure. Heavy libraries are imported by the steps
that need them, so that each Lambda carries only its own.
"""
