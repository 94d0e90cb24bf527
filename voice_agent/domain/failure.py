"""The one kind of error that people see or hear."""


class Failure(Exception):
    """Its message is one plain sentence: the cause, and what to do. Detail goes in the chained exception."""
