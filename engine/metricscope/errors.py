"""The error that users can put right themselves."""


class InputError(ValueError):
    """The error for data or settings that cannot be used.

    Its message names the cause, and then the remedy. The dashboard and the command line show it as
    a sentence, with no traceback.

    Examples
    --------
    >>> import metricscope as ms
    >>> try:
    ...     ms.Spec(seed=-1)
    ... except ms.InputError as error:
    ...     print(error)
    seed cannot be -1. Use a whole number from 0 to 2,147,483,647.
    """
