"""What the OpenAPI schema cannot work out from the views."""

from typing import Any

from drf_spectacular import openapi
from drf_spectacular.extensions import OpenApiAuthenticationExtension

from monitor.api.authentication import TokenAuthentication

REFUSALS = {
    "400": "Dados inválidos. O corpo traz `detail`, ou as mensagens de cada campo.",
    "401": "Sem login, ou com um token inválido.",
    "403": "Sem permissão. A recusa fica na auditoria.",
    "404": "Não encontrado.",
}
WRITE_REFUSALS = {
    "409": "O estado atual não permite a operação.",
    "413": "O corpo passa do limite.",
    "415": "O corpo não é JSON.",
    "429": "Acima do limite por hora. Veja o cabeçalho Retry-After.",
}


class TokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: openapi.AutoSchema) -> dict[str, str]:
        return {"type": "apiKey", "in": "header", "name": "Authorization", "description": "Token SEU_TOKEN"}


class AutoSchema(openapi.AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        if operation := super().get_operation(*args, **kwargs):
            content = {"application/json": {"schema": {"type": "object"}}}
            for code, description in (REFUSALS if self.method == "GET" else REFUSALS | WRITE_REFUSALS).items():
                operation["responses"].setdefault(code, {"description": description, "content": content})
        return operation
