"""Each suite is a module with `packages(options)`, for what it needs, and `run(options)`."""
