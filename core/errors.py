"""Errors that a user can act on. Their messages are shown as they are, without a traceback."""


class HoraceError(Exception):
    """The base of every error whose message names a cause and a remedy."""


class InputError(HoraceError):
    """A file, or an option, that cannot be used."""


class CacheError(HoraceError):
    """A cache or a store that is missing, damaged, unreachable or in a newer format."""


class RaceError(HoraceError):
    """One race whose trajectory data is unusable. The race is not scored, but keeps its result."""


class NotFoundError(HoraceError):
    """A race, race day or name that is not in the snapshot."""
