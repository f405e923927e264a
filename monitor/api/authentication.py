from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _
from rest_framework import authentication, exceptions
from rest_framework.request import Request

from monitor.accounts.tokens import user_of_token


class TokenAuthentication(authentication.BaseAuthentication):
    # Prometheus and many clients can only send the scheme Bearer.
    schemes = ("token", "bearer")

    def authenticate(self, request: Request) -> tuple[User, None] | None:
        scheme, _space, token = request.headers.get("Authorization", "").strip().partition(" ")
        if scheme.lower() not in self.schemes:
            return None
        if user := user_of_token(token.strip()):
            return user, None
        raise exceptions.AuthenticationFailed(_("Token inválido, expirado ou revogado."))

    def authenticate_header(self, request: Request) -> str:
        return "Token"
