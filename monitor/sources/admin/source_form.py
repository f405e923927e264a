"""The form that adds or edits a source. It only gathers values: `monitor.sources.service` validates them."""

from typing import Any

import orjson
from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from ingestion.models import Context
from monitor.collectors.connectors import CONNECTORS
from monitor.collectors.logins import typed_fields
from monitor.models import Connection
from monitor.sources.service import context_named, credential_headers
from monitor.ui.edits import SharedForm

SECRETS = ("password", "headers", "login_secrets")
ACCESS = ("extra_ca", "allow_old_tls", "user_agent", "ignore_robots")
FOLDED = {
    "addresses": ("include_patterns", "exclude_patterns", "revision_pattern"),
    "reading": (
        "include_selector",
        "exclude_selector",
        "content_selector",
        "ignore_patterns",
        "charset",
        "render_in_browser",
    ),
    "access": ("username", "password", "headers", "login_url", "login_secrets", "forget_credentials", *ACCESS),
}
PLAIN = ("url", "strategy", "name", "max_depth", "max_pages", "max_list_pages", "login_url", *ACCESS)
COLUMNS = (*PLAIN, *FOLDED["addresses"], *FOLDED["reading"])


class SecretTextarea(forms.Textarea):
    def format_value(self, value: Any) -> None:
        return None


class ContextField(forms.CharField):
    """A context typed by name, so that a new one needs no page of its own. Pages pass the known as "contexts"."""

    def __init__(self) -> None:
        super().__init__(
            label=_("Contexto"),
            max_length=200,
            widget=forms.TextInput({"list": "contexts", "autocomplete": "off"}),
            help_text=_("O assunto que agrupa fontes, como “Setor elétrico”. Escolha um ou digite um novo."),
        )

    @property
    def known(self) -> list[str]:
        return list(Context.objects.values_list("name", flat=True))


class PresetForm(forms.Form):
    context = ContextField()


class AccountPresetForm(PresetForm):
    """For a service that answers only to an account."""

    username = forms.EmailField(label=_("E-mail da conta"), widget=forms.EmailInput({"autocomplete": "off"}))
    password = forms.CharField(
        label=_("Senha da conta"),
        strip=False,
        max_length=1000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("Fica cifrada, vai só a este serviço e não é exibida."),
    )


class SourceForm(SharedForm):
    by_line = ("include_patterns", "exclude_patterns", "ignore_patterns")

    context = ContextField()
    connector = forms.ChoiceField(
        label=_("Conector"),
        required=False,
        choices=lambda: [("", _("Escolha…")), *((name, connector.label) for name, connector in CONNECTORS.items())],
        help_text=_("Com a URL raiz em branco, vale o endereço oficial da API."),
    )
    username = forms.CharField(
        label=_("Usuário na fonte"), required=False, widget=forms.TextInput({"autocomplete": "off"})
    )
    password = forms.CharField(
        label=_("Senha na fonte"),
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    headers = forms.CharField(
        label=_("Cabeçalhos secretos"),
        required=False,
        widget=SecretTextarea({"rows": 2, "placeholder": "X-Api-Key: …"}),
        help_text=_("Um por linha. As credenciais ficam cifradas, vão só ao servidor da URL raiz e não são exibidas."),
    )
    login_secrets = forms.CharField(
        label=_("Campos do login"),
        required=False,
        strip=False,
        widget=SecretTextarea({"rows": 2, "placeholder": "usuario=…\nsenha=…"}),
        help_text=_("Um por linha, com o nome que o campo tem no formulário. Os campos ocultos vão por si."),
    )
    forget_credentials = forms.BooleanField(label=_("Apagar a credencial guardada"), required=False)

    def __init__(self, connection: Connection | None, data: Any = None) -> None:
        super().__init__()
        self.connection = connection
        self.fields.update(forms.fields_for_model(Connection, COLUMNS))
        self.fields["url"].required = False  # a connector has a default URL
        if connection:
            self.initial = forms.model_to_dict(connection, (*COLUMNS, "connector")) | {"context": connection.context}
        if not (connection and connection.has_credentials):
            del self.fields["forget_credentials"]
        for field in self.fields.values():
            if isinstance(field.widget, forms.Textarea):
                field.widget.attrs["rows"] = 2
        self.fields["url"].widget.attrs.update(placeholder="https://", inputmode="url", autofocus=not connection)
        self.fields["strategy"].help_text = _("O texto das páginas, os arquivos que elas apontam ou uma API oficial.")
        self.fields["name"].help_text = _("Opcional. Em branco, vale o endereço.")
        self.bind_edits(data, [self._option_form(name, None) for name in CONNECTORS])
        self.option_forms = {name: self._option_form(name, self.data) for name in CONNECTORS}

    @property
    def folded(self) -> list[dict[str, Any]]:
        titles = {
            "addresses": _("Quais endereços seguir"),
            "reading": _("Como ler as páginas"),
            "access": _("Credenciais e acesso"),
        }
        sections = {key: [self[name] for name in names if name in self.fields] for key, names in FOLDED.items()}
        return [
            {"title": titles[key], "fields": fields, "open": any(field.errors or field.value() for field in fields)}
            for key, fields in sections.items()
        ]

    def clean_context(self) -> str:
        name: str = self.cleaned_data["context"]
        if self.connection and self.connection.context.restricted and not Context.objects.named(name).exists():
            raise ValidationError(_("Um contexto novo é aberto a todos. Para levar esta fonte a um, crie-o antes."))
        return name

    def clean_headers(self) -> dict[str, str]:
        lines = [line.partition(":") for line in self.cleaned_data["headers"].splitlines() if line.strip()]
        if not all(colon for _name, colon, _value in lines):
            raise ValidationError(_("Escreva cada cabeçalho como “Nome: valor”."))
        return credential_headers(headers={name.strip(): value.strip() for name, _colon, value in lines})

    def clean_login_secrets(self) -> dict[str, str]:
        fields = typed_fields(self.cleaned_data["login_secrets"])
        if fields and not self.data.get("login_url", "").strip():
            raise ValidationError(_("Informe também o endereço do login."))
        return fields

    def clean(self) -> None:
        super().clean()
        if "url" in self.changed_by_others and any(self.data.get(name) for name in SECRETS):
            self.add_error("url", _("Outra pessoa mudou este endereço. Confira-o antes de enviar a ele a credencial."))
        data = self.cleaned_data
        # Browsers send CRLF, which would pass for an edit of the rules.
        data.update({name: data[name].replace("\r\n", "\n") for name in COLUMNS if isinstance(data.get(name), str)})
        if data.get("strategy") != Connection.Strategy.API_CURSOR:
            data.update(connector="", options={})
        elif not (name := data.get("connector")):
            self.add_error("connector", _("Escolha o conector da API."))
        elif self.option_forms[name].is_valid():
            data["options"] = orjson.loads(orjson.dumps(self.option_forms[name].cleaned_data))
            data["url"] = data.get("url") or CONNECTORS[name].default_url
        else:
            self.add_error("connector", _("Corrija as opções deste conector."))

    def source_values(self, actor: User | None) -> dict[str, Any]:
        """For `ensure_source` or `update_source`. It may create the context, so call it in their transaction."""
        data = self.cleaned_data
        values = {name: data[name] for name in (*COLUMNS, "connector", "options")}
        # Its own context is not looked up, since a restricted one may have the same name.
        own = self.connection.context if self.connection else None
        values["context"] = own if own and own.name == data["context"] else context_named(data["context"], actor)
        secrets = {
            "credential_headers": credential_headers(data["username"], data["password"], data["headers"]),
            "login_fields": data["login_secrets"],
        }
        return values | {name: secret for name, secret in secrets.items() if secret or data.get("forget_credentials")}

    def ask_for_secrets_again(self) -> None:
        """Secrets are not redrawn in a refused form, so warn before the source is saved without them."""
        for name in SECRETS:
            if self.data.get(name) and name not in self.errors:
                self.add_error(name, _("Por segurança, este campo voltou vazio. Preencha-o de novo."))

    def _option_form(self, name: str, data: Any) -> forms.Form:
        """Only the chosen connector's is bound, so that the others keep their defaults and raise no errors."""
        stored = self.connection.options if self.connection and self.connection.connector == name else {}
        chosen = data if data and data.get("connector") == name else None
        return CONNECTORS[name].options_form(chosen, prefix=name, initial=stored)
