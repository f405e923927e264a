from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _


class Identity(models.Model):
    """Who a user is at the company's OpenID provider, and what it last said of them."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="identity")
    issuer = models.TextField()
    subject = models.TextField()
    groups = ArrayField(models.TextField(), default=list)
    # The memberships that came from groups. Those given by hand are not the provider's to take away.
    context_ids = ArrayField(models.BigIntegerField(), default=list)
    grant = models.TextField(blank=True)  # encrypted: what lets DATTA ask the provider again
    confirmed_at = models.DateTimeField()
    checked_at = models.DateTimeField(db_index=True)
    warned = models.BooleanField(default=False)
    # The user is inactive until they next sign in. One whom an admin deactivated is inactive without this.
    suspended = models.BooleanField(default=False)

    class Meta:
        verbose_name = _("conta no provedor de identidade")
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_user_for_each_identity")]

    def __str__(self) -> str:
        return f"{self.subject} ({self.issuer})"


class SecondFactor(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="second_factor")
    key = models.TextField()  # encrypted
    last_step = models.BigIntegerField()  # of the last code that was accepted, so that none works twice
    recovery_digests = ArrayField(models.CharField(max_length=64), default=list)
    failures = models.PositiveIntegerField(default=0)
    failed_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("segundo fator")

    def __str__(self) -> str:
        return str(self.user)
