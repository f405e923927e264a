import os
from argparse import ArgumentTypeError
from collections.abc import Callable


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise ArgumentTypeError(f"use um número inteiro de {least} a {most}")
        return int(text)

    return parse


process_count = whole_number(1, 64)


def default_process_count() -> int:
    """The cores that this process may use, at most four: each process costs memory and database connections."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 4)
