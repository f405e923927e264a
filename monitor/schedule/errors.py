class ScheduleError(ValueError):
    """A schedule that cannot be used. `field` names the input to correct."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(field, message)
        self.field = field
        self.message = message

    def __str__(self) -> str:
        return self.message
