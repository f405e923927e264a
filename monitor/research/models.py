"""What each passage feed has announced. Only the feed's readers write here, so a feed that nobody reads is free."""

from django.db import models

from ingestion.models import Context


class Feed(models.Model):
    """Its row is locked to give out positions, so they are committed in their own order."""

    context = models.ForeignKey(Context, models.CASCADE, related_name="+", db_index=False)
    with_superseded = models.BooleanField()
    last_position = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["context", "with_superseded"], name="one_passage_feed")]

    def __str__(self) -> str:
        return str(self.context_id)


class FeedDocument(models.Model):
    """A document that the feed's entries stand for."""

    feed = models.ForeignKey(Feed, models.CASCADE, related_name="documents", db_index=False)
    # No foreign key, here or in an entry: a document that moved to a restricted context must still be deleted.
    document_id = models.BigIntegerField()
    basis = models.BigIntegerField()  # a hash of what its lines were made from

    class Meta:
        constraints = [models.UniqueConstraint(fields=["feed", "document_id"], name="feed_document")]

    def __str__(self) -> str:
        return str(self.document_id)


class FeedEntry(models.Model):
    """The latest news of one passage. Newer news moves the row to a later position."""

    feed = models.ForeignKey(Feed, models.CASCADE, related_name="entries", db_index=False)
    document_id = models.BigIntegerField()
    passage = models.TextField(db_collation="C")  # its public id
    digest = models.BigIntegerField(null=True)  # of its exported line; null once it is deleted
    position = models.BigIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["feed", "position"], name="feed_entry_position"),
            models.Index(fields=["feed", "document_id"], name="feed_entry_document"),
        ]

    def __str__(self) -> str:
        return self.passage


class FeedBatch(models.Model):
    """Positions that were given out together. A cursor outside them all is from a past that a restore undid."""

    feed = models.ForeignKey(Feed, models.CASCADE, related_name="batches", db_index=False)
    first = models.BigIntegerField()
    last = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["feed", "last"], name="feed_batch_last")]

    def __str__(self) -> str:
        return f"{self.first}-{self.last}"
