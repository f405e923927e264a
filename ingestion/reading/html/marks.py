"""Control characters that carry a page's shape inside its text, so that whole pages are handled by string scans."""

BREAK = "\x81"  # between paragraphs
TAG = "\x8d"  # around the description of an element, in the output of the flattening
FIELD = "\x7f"  # inside that description
STRUCK = "\x8f"  # on both sides of struck words
CELL = "\x90"  # between the cells of a data row
HEADING = "\x9d"  # before a heading's level

# None is a printable character in any Western charset, so removing them from a page loses no text.
ALL = BREAK + TAG + FIELD + STRUCK + CELL + HEADING
