"""Signals of the norms pass, sent inside its transaction, and never for a first capture or a second reading."""

from django.dispatch import Signal

# With `change` (the act's own) and `amendments`. Each is announced once, whichever source shows it first. Those that
# the amended text already has come too, with their state. The change may have been handled before, when a curator has
# only now said which norm the act is.
amendments_announced = Signal()

# With `change` (the amended document's) and `comparisons`, each CONSOLIDATED or DIVERGENT by that change.
amendments_compared = Signal()

# With `change` (the bill's own) and `bills`, one for each norm that it would amend.
bills_announced = Signal()

# With `change` and `norm`, which the document was until that change and is no longer known to be.
identity_lost = Signal()

# With `changes`, the ids that have just left `queue.unhandled_changes()`.
changes_handled = Signal()
