import gc


def free_last_batch() -> None:
    """Rows joined one to one refer to each other, so they outlive their batch, with all the text that they hold."""
    gc.collect(1)  # only the young objects: what caches hold has been looked at before
