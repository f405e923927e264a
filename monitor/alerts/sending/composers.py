"""Kinds of message that a feature above the alerts words by itself."""

# By kind of delivery, the dotted path of a function from the delivery to its notice. Apps add to it when they load.
COMPOSERS: dict[str, str] = {}
