"""The law behind the pages: which norm a document is, what it cites and amends, and what became of that."""
