"""The ways a run can end without a verdict. Each message is shown as it is, with no traceback."""


class MedrelError(Exception):
    """An error whose message says what happened and how to mend it."""

    exit_code: int


class UsageError(MedrelError):
    """A bad option, setting or file."""

    exit_code = 4


class CouldNotMeasure(MedrelError):
    """Credentials, quota, an outage or a budget stopped the asking."""

    exit_code = 2


class InsufficientEvidence(Exception):
    """A gate is not red, but what it needs to be green was blocked, untested or not found."""


class NotApplicable(Exception):
    """A gate cannot be measured on this model or question set, and is skipped with the reason."""
