from ingestion.reading.model import Reading


def is_empty_shell(reading: Reading) -> bool:
    return reading.format == "html" and not (reading.provisions or reading.links or reading.unreadable)


def impostor_reason(new: Reading, baseline: Reading | None, url: str) -> str | None:
    return "A página veio vazia." if is_empty_shell(new) else None
