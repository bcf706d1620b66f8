"""Column kinds. Each is one subclass of `base.Field`, in one module, and owns its columns from cell to feature."""
