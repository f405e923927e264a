"""Why a request gave no response. Messages name at most the host: paths and queries may hold secrets."""


class FetchError(Exception):
    """`transient` says whether trying again soon may help."""

    transient = False

    def __init__(self, message: str, *, transient: bool | None = None) -> None:
        super().__init__(message)
        if transient is not None:
            self.transient = transient


class NotPermittedError(FetchError):
    """DATTA itself refuses to request the address."""


class InvalidUrlError(NotPermittedError):
    pass


class InvalidHeaderError(FetchError):
    pass


class ForbiddenAddressError(NotPermittedError):
    pass


class NameNotFoundError(FetchError):
    pass


class CertificateError(FetchError):
    pass


class UnknownIssuerError(CertificateError):
    """The certificate leads to no trusted authority, perhaps for want of an intermediate one."""


class DeadlineError(FetchError):
    transient = True


class TooLargeError(FetchError):
    pass


class RedirectError(FetchError):
    pass


class ConnectionFailedError(FetchError):
    transient = True


class RobotsDisallowedError(NotPermittedError):
    pass


class RobotsUnavailableError(FetchError):
    """The server would not say what its robots.txt allows, and no earlier copy is known."""

    transient = True

    def __init__(self, message: str, status: int, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class HostBusyError(Exception):
    """Not a failure: the host may next be asked in `seconds`, which is longer than the caller would wait."""

    def __init__(self, seconds: float, paused: bool, refusals: int) -> None:
        super().__init__(seconds, paused, refusals)
        self.seconds = seconds
        self.paused = paused
        self.refusals = refusals

    def __str__(self) -> str:
        return f"O servidor só pode receber outra requisição daqui a {self.seconds:.0f} s."
