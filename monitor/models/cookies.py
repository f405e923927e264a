from django.db import models

from monitor.models.runs import Run


class RunCookie(models.Model):
    """A cookie that a source set during a run. It is deleted when the run ends."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=32)  # a digest of its domain, path and name
    encrypted = models.TextField()  # empty once the source has deleted it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="run_cookie_key")]

    def __str__(self) -> str:
        return f"{self.run_id} {self.key}"
