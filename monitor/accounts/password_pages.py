"""Changing one's own password, and choosing a new one through a link sent by e-mail."""

import logging
import threading
from datetime import timedelta
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth import forms, views
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import connection, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse_lazy
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from unfold.forms import AdminOwnPasswordChangeForm

from audit import log
from audit.locks import advisory_lock
from audit.models import AuditEvent
from monitor.accounts import service
from monitor.accounts.logins import digest_of
from monitor.accounts.request_origin import client_ip, recent_events
from monitor.common.smtp import MailError, send_text

logger = logging.getLogger(__name__)

LINK_ASKED = "USER.PASSWORD_LINK_ASKED"
LINKS_PER_EMAIL = 3  # in an hour
LINKS_PER_ADDRESS = 10
HOUR = timedelta(hours=1)


class LinkTokens(PasswordResetTokenGenerator):
    """A link also ends with any edit of its account, so that reactivating someone does not revive it."""

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        edits = AuditEvent.objects.filter(action=service.UPDATED, details__user=user.username)
        return f"{super()._make_hash_value(user, timestamp)}:{edits.values_list('pk', flat=True).first()}"


class OwnPasswordForm(AdminOwnPasswordChangeForm):
    def save(self, commit: bool = True) -> Any:
        service.set_password(self.user, self.cleaned_data["new_password1"], self.user, service.PASSWORD_CHANGED)
        return self.user


class RecoveredPasswordForm(forms.SetPasswordForm):  # type: ignore[type-arg]
    def save(self, commit: bool = True) -> Any:
        service.set_password(self.user, self.cleaned_data["new_password1"], self.user, service.PASSWORD_RECOVERED)
        return self.user


class AskForLinkForm(forms.PasswordResetForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["email"].label = _("E-mail")

    def send_mail(self, subject_template: str, template: str, context: dict[str, Any], *_: Any, **options: Any) -> None:  # type: ignore[override]
        _send_link(context["user"], render_to_string(template, context))


class InAdminFrame:
    request: HttpRequest

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return admin.site.each_context(self.request) | super().get_context_data(**kwargs)  # type: ignore[misc, no-any-return]


class ChangeView(InAdminFrame, views.PasswordChangeView):
    form_class = OwnPasswordForm
    success_url = reverse_lazy("admin:password_change_done")

    def get_template_names(self) -> list[str]:
        has_password = self.request.user.has_usable_password()  # type: ignore[union-attr]
        return super().get_template_names() if has_password else ["accounts/no_password.html"]


class AskForLinkView(InAdminFrame, views.PasswordResetView):
    """Its answer, its timing and its limits are the same whether or not the e-mail is someone's."""

    form_class = AskForLinkForm
    template_name = "accounts/forgotten.html"
    title = gettext_lazy("Esqueci minha senha")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(has_mail=bool(settings.DATTA_EMAIL_URL), **kwargs)

    def form_valid(self, form: forms.PasswordResetForm) -> HttpResponse:
        if not settings.DATTA_EMAIL_URL:
            return self.form_invalid(form)
        if not _count_request(form.cleaned_data["email"], client_ip(self.request)):
            form.add_error(None, _("Já houve muitos pedidos. Use um link já recebido, ou tente de novo em uma hora."))
            response = self.form_invalid(form)
            response.status_code, response["Retry-After"] = HTTPStatus.TOO_MANY_REQUESTS, HOUR.seconds
            return response
        # Not a task: an admin must be able to get in while the workers are down.
        threading.Thread(target=_send_links, args=(form, translation.get_language()), name="password-link").start()
        return redirect("password_reset_done")


class LinkAskedView(InAdminFrame, views.PasswordResetDoneView):
    template_name = "accounts/link_asked.html"
    title = gettext_lazy("Confira o seu e-mail")


class RecoverView(InAdminFrame, views.PasswordResetConfirmView):
    form_class = RecoveredPasswordForm
    token_generator = LinkTokens()
    template_name = "accounts/recover.html"
    success_url = reverse_lazy("admin:login")
    title = gettext_lazy("Escolha uma nova senha")

    def get_user(self, uidb64: str) -> Any:
        user: Any = super().get_user(uidb64)
        return user if user and user.is_active else None

    def form_valid(self, form: Any) -> HttpResponse:
        messages.success(self.request, _("Senha trocada. Entre com a nova."))
        return super().form_valid(form)


@transaction.atomic
def _count_request(email: str, address: str) -> bool:
    """Record the request, or return False if it is over a limit. The audit log is the counter."""
    advisory_lock("password links")
    earlier, digest = recent_events(LINK_ASKED, HOUR), digest_of(email)
    if (
        earlier.filter(details__email_digest=digest).count() >= LINKS_PER_EMAIL
        or earlier.filter(details__address=address).count() >= LINKS_PER_ADDRESS
    ):
        return False
    log.record(LINK_ASKED, None, email_digest=digest, address=address)
    return True


def _send_links(form: forms.PasswordResetForm, language: str) -> None:
    """The link starts with the configured address, never with the request's Host."""
    template, context = "accounts/link_email.txt", {"base_url": settings.DATTA_BASE_URL}
    try:
        with translation.override(language):
            form.save("unused", email_template_name=template, token_generator=LinkTokens(), extra_email_context=context)
    finally:
        connection.close()


def _send_link(user: User, text: str) -> None:
    error = ""
    try:
        send_text(user.email, _("Escolha uma nova senha"), text)
    except MailError as failure:
        error = str(failure)
        logger.error("password link for %s not sent: %s", user.username, error)
    log.record("USER.PASSWORD_LINK_SENT", None, user=user.username, delivered=not error, error=error)
