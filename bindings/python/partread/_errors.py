"""What the package raises. No message holds a password."""


class Error(Exception):
    """The base of partread's errors."""


class InputError(Error):
    """The call, query, credentials or data is wrong, so a rerun will not help."""


class OperationalError(Error):
    """A connection, server or disk failed, so a rerun may help."""


class InDoubtError(Error):
    """A commit was sent and its outcome could not be learned, so look at the target before a rerun."""


class LibraryError(Error):
    """The C library could not be loaded."""


class ReadWarning(UserWarning):
    """The rows are right, but are not read as asked; as when a query runs as one slice."""
