"""`python -m infra.smoke`: checks that a deployed stack works, and leaves nothing behind."""
