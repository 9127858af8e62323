"""The one kind of failure that is reported without a traceback."""


class BenchError(Exception):
    """Something is missing, or an engine failed. The message says what to do."""
