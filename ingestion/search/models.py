from datetime import UTC, datetime

from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models

from ingestion.models import Document, Source


class Lexemes(models.Func):
    """Space-separated terms as a tsvector, through built-in functions that no locale or dictionary affects."""

    template = "array_to_tsvector(string_to_array(%(expressions)s, ' '))"
    output_field = SearchVectorField()


def passage_id(document_id: int, digest: int, valid_to: datetime | None, *, returned: bool) -> str:
    """The id in search, export and feed. When a wording comes back, it takes its id back from the earlier span."""
    name = f"{document_id}-{digest % 2**64:016x}"
    return f"{name}-until{valid_to.astimezone(UTC):%Y%m%dT%H%M%S%f}" if returned and valid_to else name


class Passage(models.Model):
    """An article, a part of a long one, or a section of other text, for as long as its wording stayed the same.

    It holds folded words only. The wording itself is in the readings of the versions that it spans.
    """

    # Documents with versions are never deleted, so checking these keys would only slow the bulk loads.
    document = models.ForeignKey(Document, models.DO_NOTHING, related_name="passages", db_constraint=False)
    source = models.ForeignKey(Source, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False)
    digest = models.BigIntegerField()
    setting = models.BigIntegerField(db_default=0)  # a hash of what its terms take from around it, such as headings
    returned = models.BooleanField(db_default=False)  # a later row has the same wording
    valid_from = models.DateTimeField()
    valid_to = models.DateTimeField(null=True)
    path = models.TextField()
    article = models.TextField(blank=True)
    # These three are an `entries.Entry`.
    terms = models.TextField(db_collation="C")
    words = models.TextField(db_collation="C", db_default="")
    surroundings = models.TextField(db_collation="C", db_default="")

    class Meta:
        indexes = [GinIndex(Lexemes("terms"), name="passage_terms")]

    def __str__(self) -> str:
        return self.path

    @property
    def public_id(self) -> str:
        return passage_id(self.document_id, self.digest, self.valid_to, returned=self.returned)


class Progress(models.Model):
    """How much of a document's history its passages stand for, and the indexer's claim on it."""

    document = models.OneToOneField(
        Document, models.DO_NOTHING, primary_key=True, related_name="+", db_constraint=False
    )
    edition = models.CharField(max_length=20, db_default="")  # of the code that made the passages
    steps = models.PositiveIntegerField(db_default=0)
    basis = models.CharField(max_length=32, db_default="")  # a hash of those steps and of how they were read
    attempts = models.PositiveIntegerField(db_default=0)  # begun since the last success
    not_before = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.basis
