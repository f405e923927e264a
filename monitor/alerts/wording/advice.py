"""The "O que fazer" of each incident: what the reader should do about it."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from monitor.models import Connection, Problem
from monitor.models.alerts import Incident

Kind = Incident.Kind

UNKNOWN_CAUSE = _("Veja o erro no histórico da fonte e confira o cadastro e a agenda dela.")

# For each problem that a check records: the incident's kind (None for the general one) and the advice.
BY_PROBLEM = {
    Problem.NETWORK: (
        None,
        _("Abra o endereço no navegador. Se ele abrir, confira a rede, o DNS e o proxy da máquina do DATTA."),
    ),
    Problem.HTTP: (None, _("O erro vem do servidor da fonte e costuma passar. Se durar, avise o órgão responsável.")),
    Problem.NOT_FOUND: (
        None,
        _("Veja se o conteúdo mudou de endereço e, se mudou, corrija a URL da fonte. Um link pode ser dispensado."),
    ),
    Problem.REFUSED: (
        Kind.BLOCKED,
        _("Espace mais a agenda e peça ao órgão que libere o acesso do DATTA. Enquanto isso, consulte a fonte à mão."),
    ),
    Problem.ROBOTS: (
        Kind.BLOCKED,
        _("Peça autorização ao órgão. Com ela, marque “ignorar robots.txt” na fonte; sem ela, dispense o link."),
    ),
    Problem.CREDENTIAL: (Kind.CREDENTIAL_REFUSED, _("Renove a credencial junto ao órgão e cadastre-a na fonte.")),
    Problem.CERTIFICATE: (
        Kind.CERTIFICATE_REFUSED,
        _(
            "Se a fonte usa uma autoridade própria, como a ICP-Brasil, cole o certificado dela em “autoridades "
            "certificadoras adicionais”. Se o certificado venceu, avise o órgão."
        ),
    ),
    Problem.ADDRESS: (None, _("Se a fonte fica em rede interna, o operador deve incluí-la em DATTA_ALLOWED_NETWORKS.")),
    Problem.TOO_LARGE: (
        None,
        _("Peça ao operador que aumente o limite (DATTA_MAX_DOWNLOAD_MB) ou dispense o link."),
    ),
    Problem.IMPOSTOR: (
        Kind.UNAVAILABLE,
        _("A versão guardada continua a mesma. Abra o endereço no navegador: se for manutenção, basta aguardar."),
    ),
    Problem.EMPTY_SHELL: (
        Kind.STRUCTURE_CHANGED,
        _("O conteúdo parece ser desenhado por JavaScript. Marque “renderizar em navegador” na fonte."),
    ),
    Problem.LANDING: (
        Kind.STRUCTURE_CHANGED,
        _("O site pode ter mudado de lugar. Procure o novo endereço e corrija a URL da fonte, ou dispense o link."),
    ),
    Problem.STRUCTURE: (
        Kind.STRUCTURE_CHANGED,
        _("Abra a fonte no navegador e veja o que mudou. Ajuste a URL, o seletor ou os padrões de endereço."),
    ),
    Problem.CRASH: (
        None,
        _("Ler este endereço derruba o processamento. Peça ao operador que veja o log e a memória, ou dispense-o."),
    ),
    Problem.INTERNAL: (None, _("É uma falha do próprio DATTA. Peça ao operador que veja o log desta verificação.")),
    Problem.OTHER: (None, UNKNOWN_CAUSE),
}

BY_KIND = {
    Kind.PAGE_LIMIT: _(
        "Aumente o “máximo de páginas por sync” ou restrinja os endereços seguidos, para que todos sejam verificados."
    ),
    Kind.OVERDUE: _(
        "Veja o andamento da verificação. Se estiver parada, cancele-a; se for lenta, espace a agenda ou peça "
        "mais workers ao operador."
    ),
    Kind.SILENT: _("Confira se o órgão passou a publicar em outro endereço. Se a pausa for normal, aumente o prazo."),
    Kind.DRIFT: _("O próximo sync corrige o acervo conforme a política da fonte. Para antecipar, use Verificar agora."),
    Kind.UNSTABLE: _(
        "As alternâncias seguem no histórico, sem novos avisos; você saberá onde a página parar, ou se surgir um "
        "terceiro texto. Se o trecho for irrelevante, inclua-o em “trechos a ignorar”."
    ),
    Kind.CHANNEL_FAILING: _(
        "Corrija o canal ou o servidor de e-mail e envie um teste. As mensagens ficam na fila até serem entregues."
    ),
}
DAMAGED = _("Um original guardado está danificado, e nenhum sync o corrige. Peça ao operador que restaure um backup.")
DOUBT = _("A mesma página persiste. Se ela for mesmo o novo conteúdo, aprove a mudança pendente; se não, rejeite-a.")


def about(source: Connection, topic: str, kind: Incident.Kind, detail: str, **values: Any) -> Incident:
    """An unsaved incident of one source."""
    values.setdefault("advice", str(BY_KIND.get(kind, UNKNOWN_CAUSE)))
    title = f"{kind.label}: {source.name or source.url}"
    return Incident(connection=source, topic=topic, kind=kind, title=title, detail=detail, **values)
