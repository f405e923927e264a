"""Django's own command would make an admin with no audit event, and miss a name that differs only in case."""

from typing import Any

from django.contrib.auth.management.commands import createsuperuser
from django.contrib.auth.models import User
from django.core.management.base import CommandError
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from audit import log
from monitor.accounts.roles import Role
from monitor.accounts.service import NAME_TAKEN
from monitor.common.commands import from_terminal


class Command(createsuperuser.Command):
    help = _("Cria um administrador com uma senha escolhida. Veja também adduser.")

    def handle(self, *args: Any, **options: Any) -> None:
        known = list(User.objects.values_list("pk", flat=True))
        try:
            with from_terminal("createsuperuser"), transaction.atomic():
                super().handle(*args, **options)
                if user := User.objects.exclude(pk__in=known).filter(groups=None).last():
                    log.record("USER.CREATED", None, user=user.username, role=Role.ADMIN)
        except IntegrityError:
            raise CommandError(NAME_TAKEN) from None
