"""How much a file may cost, and the words for refusing one."""

from collections.abc import Callable
from dataclasses import dataclass

from ingestion.reading.model import Block, UnreadableError

MB = 1 << 20

MAX_FILE_BYTES = 256 * MB
MAX_EXPANDED_BYTES = 512 * MB
MAX_TEXT_CHARACTERS = 128 * MB
MAX_BLOCKS = 2_000_000
MAX_EXPANSION_RATIO = 200
MAX_MEMBERS = 10_000
MAX_ARCHIVE_DEPTH = 3
MAX_NESTING = 200
MAX_PDF_PAGES = 10_000
MAX_OCR_PAGES = 200

MEMORY_BYTES = 2048 * MB
# The clock restarts whenever a reader finishes a page or a member, so a long file is not mistaken for a hung one.
STALL_SECONDS = 120
TOTAL_SECONDS = 900


class ReaderCrashedError(UnreadableError):
    """The reader timed out or died. That says nothing certain about the file, so another try may succeed."""


class LimitError(UnreadableError):
    """The file is past a stated limit."""


def enforce(amount: int, limit: int, unit: str) -> None:
    """Refuse an amount above its limit; a unit that starts with "MB" is for amounts in bytes."""
    if amount > limit:
        shown = f"{limit // MB if unit.startswith('MB') else limit:,}".replace(",", ".")
        raise LimitError(f"O arquivo passa do limite de {shown} {unit}.")


def enforce_size(blocks: list[Block]) -> None:
    enforce(len(blocks), MAX_BLOCKS, "parágrafos ou linhas")
    enforce(sum(len(block.text) for block in blocks), MAX_TEXT_CHARACTERS, "MB de texto")


def too_deep() -> LimitError:
    return LimitError(f"O arquivo passa do limite de {MAX_NESTING} níveis de aninhamento.")


def too_hungry() -> LimitError:
    return LimitError(f"A leitura do arquivo passa do limite de {MEMORY_BYTES // MB} MB de memória.")


def damaged(kind: str) -> UnreadableError:
    return UnreadableError(f"O arquivo {kind.upper()} está danificado ou incompleto.")


def encrypted() -> UnreadableError:
    return UnreadableError("O arquivo está protegido por senha.")


@dataclass
class Job:
    """One file being read, with what it has spent so far, the members of its archives included."""

    charset: str = ""
    progress: Callable[[], object] = lambda: None
    depth: int = 0
    expanded_bytes: int = 0
    members: int = 0
    ocr_pages: int = 0
    lacks_ocr: bool = False
    include_selector: str = ""
    exclude_selector: str = ""
