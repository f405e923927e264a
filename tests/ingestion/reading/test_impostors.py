"""Pages served with 200 in place of the document."""

import pytest

from ingestion.reading import Provision, Reading, impostor_reason, is_empty_shell, read

URL = "https://portal.example/doc"
SITE = """<html><head><title>Portal</title><script src="/a.js"></script></head><body>
<header>Portal do Município</header>
<nav><a href="/">Início</a><a href="/c">Contato</a></nav>
<main>{}</main><footer>Rua das Flores, 1</footer></body></html>"""


def html(body, title=""):
    return read(f"<html><head><title>{title}</title></head><body>{body}</body></html>".encode(), URL)


def site(body):
    return read(SITE.format(body).encode(), URL)


def articles(count, tag="span"):
    return "".join(
        f"<p><{tag}>Art. {n}º O órgão publicará o relatório {n} em trinta dias.</{tag}></p>"
        for n in range(1, count + 1)
    )


def entries(numbers):
    return "<h1>Editais</h1>" + "".join(f"<p><a href='/e/{n}'>Edital {n}/2026</a></p>" for n in numbers)


PROSE = "<h1>Cadastro</h1>" + "".join(
    f"<p>Na etapa {n}, o fornecedor entrega os documentos exigidos e aguarda a análise da comissão.</p>"
    for n in range(12)
)
SHORT = "<h1>Atendimento</h1><p>O protocolo funciona das 8h às 17h.</p>"
PDF = Reading(format="pdf", provisions=[Provision("Texto", None, "Tabela de tarifas")], fingerprint="1")
SELF_EVIDENT = {
    "empty": read(b""),
    "blank": html(" "),
    "empty main": site(""),
    "shell": html("<div id='app'></div><noscript>Ative o JavaScript.</noscript><script src='m.js'></script>"),
    "loading": html("<div id='app'>Carregando o sistema...</div><script src='m.js'></script>"),
    "login": site("<form>Usuário <input name=u> Senha <input type=password> <a href='/r'>Esqueci</a></form>"),
    "firewall": html("The requested URL was rejected.<br>Your support ID is: 1234567890123456789"),
    "status": html("<h1>Erro 404</h1><p>Confira o endereço.</p>"),
}
NOTICES = {
    "unknown wording": html("<h1>Já voltamos</h1><p>Estamos arrumando a casa para você.</p>", "Pausa"),
    "in the site's chrome": site("<p>Ops! Nada por aqui.</p>"),
    "foreign": html("<p>Wartungsarbeiten. Bitte versuchen Sie es später.</p>"),
    "plain text": read(b"upstream connect timeout"),
    "json": read(b'{"message": "quota"}'),
}
BASELINES = {"law": site(articles(3)), "prose": site(PROSE), "index": site(entries(range(3))), "file": PDF}


@pytest.mark.parametrize("name", SELF_EVIDENT)
def test_some_pages_are_impostors_even_at_first_capture(name):
    assert impostor_reason(SELF_EVIDENT[name], None, URL)


@pytest.mark.parametrize("baseline", BASELINES)
@pytest.mark.parametrize("name", SELF_EVIDENT | NOTICES)
def test_a_notice_in_place_of_a_document_is_an_impostor(name, baseline):
    assert impostor_reason((SELF_EVIDENT | NOTICES)[name], BASELINES[baseline], URL)


@pytest.mark.parametrize("name", SELF_EVIDENT | NOTICES)
def test_a_page_accepted_as_the_baseline_is_no_impostor_of_itself(name):
    page = (SELF_EVIDENT | NOTICES)[name]
    assert impostor_reason(page, page, URL) == (page.incomplete or None)


def test_a_short_page_replaced_by_a_maintenance_notice():
    assert impostor_reason(site("<p>Sistema em manutenção.</p>"), site(SHORT), URL)


def test_a_home_page_in_place_of_a_law():
    assert "artigos" in impostor_reason(site(PROSE + entries(range(30))), site(articles(3)), URL)


def test_a_page_where_the_address_names_a_file():
    assert impostor_reason(NOTICES["foreign"], None, "https://portal.example/a.PDF?x=1")
    assert impostor_reason(NOTICES["foreign"], None, "https://portal.example/pdf/ver?f=a.pdf") is None
    assert impostor_reason(site(articles(2)), None, "https://portal.example/a.pdf") is None


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, SHORT),
        (None, "<p>Não há consultas abertas.</p>"),
        (None, "<p>Tarifa: 4,50</p>"),
        (None, "<p>Aberto</p>"),
        (None, "<p>404 vagas abertas</p>"),
        (None, "<h1>Manutenção programada</h1><p>A rede ficará indisponível no domingo.</p>"),
        (None, "<a href='/l'>Leis</a>"),
        (None, PROSE + "<form><input type=password></form>"),
        (SHORT, "<h1>Plantão</h1><p>Durante o recesso, procure a sede.</p>"),
        ("<p>Versão A</p>", "<p>Outro texto</p>"),
        (articles(3), articles(9)),
        (articles(9), articles(2)),
        (articles(9), articles(9, "strike")),
        (articles(9), "<p>Revogada pela Lei nº 20, de 2026.</p>"),
        (articles(1), "<p>Art. 1º Fica extinta a taxa.</p>"),
        (entries(range(40)), entries([77])),
        (entries([1]), "<h1>Editais</h1><p>Nenhum edital aberto.</p>"),
        (entries([1]), "<h1>Editais</h1><p>Nenhum edital foi encontrado.</p>"),
        (PROSE, PROSE[: len(PROSE) // 3]),
        (PROSE, PROSE.replace("fornecedor", "licitante")),
        (PROSE, PROSE + "<p>Em caso de erro, tente novamente.</p>"),
    ],
)
def test_real_pages_and_real_changes_are_not_impostors(before, after):
    assert impostor_reason(site(after), before and site(before), URL) is None
    assert not is_empty_shell(site(after))


def test_real_block_pages_are_known_without_a_baseline_and_real_pages_pass(shared):
    paths = list((shared / "corpus").glob("*/*.htm*"))
    small = [path for path in paths if path.stat().st_size < 200_000]
    flagged = {path for path in small if impostor_reason(read(path.read_bytes(), URL), None, URL)}
    assert flagged == {path for path in paths if path.parent.name == "block-pages"} != set()


@pytest.mark.parametrize("baseline", [None, site(SHORT), *BASELINES.values()], ids=["first", "short", *BASELINES])
@pytest.mark.parametrize(
    "notice",
    [
        "<h1>Desculpe, mas esta página não existe…</h1><a href='/busca'>Busca</a>",
        "<h1>Site em manutenção</h1>",
        "<p>O sistema está temporariamente indisponível.</p>",
        "<p>Norma não encontrada.</p>",
        "<h1>Conteúdo Restrito</h1><p>É necessário autenticar para visualizar essa página.</p>",
        "<h2>Acesse sua conta</h2><a href='/sso'>Entrar com gov.br</a>",
        "<p>Confirme que você não é um robô.</p>",
        "<p>Muitas requisições. Aguarde 60 segundos.</p>",
        "<b>Fatal error</b>: Uncaught PDOException in /srv/index.php on line 12",
        "<h1>Acesso bloqueado</h1><p>Art. 154-A. Invadir dispositivo informático de uso alheio.</p>",
        "<h1>404</h1><a href='/n/1'>Escola inaugurada em 2026</a> <a href='/n/2'>Edital 12/2026</a>",
    ],
)
def test_an_excuse_inside_the_sites_own_chrome_is_an_impostor(notice, baseline):
    assert impostor_reason(site(notice), baseline, URL)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (entries(range(90)), "<h1>Editais</h1><p>Nenhum registro encontrado.</p>"),
        (entries(range(90)), "<h1>Editais</h1><ul></ul>"),
        (SHORT, "<h1>Atendimento</h1><p>Sede fechada para manutenção na sexta.</p>"),
        ("<p>Pedido deferido.</p>", "<p>Pedido negado.</p>"),
        ("<h1>PL 12/2026</h1><p>Em tramitação.</p>", "<h1>PL 12/2026</h1><p>Rejeitado.</p>"),
        (articles(9), "<p>Art. 9º O serviço indisponível não será cobrado.</p>"),
        (None, "<p>Art. 9º O serviço indisponível não será cobrado.</p>"),
        (None, "<p>Sistema indisponível em 10/03/2026, das 8h às 9h.</p>"),
        (None, "<h1>Erro material</h1><p>Onde se lê 10, leia-se 12.</p>"),
        (SHORT, SHORT + "<p>Em caso de erro, tente novamente.</p>"),
    ],
)
def test_an_emptied_index_and_bad_news_are_real_pages(before, after):
    assert impostor_reason(site(after), before and site(before), URL) is None


def act(body):
    return html(f"<main><h1>Portaria nº 12, de 2026</h1>{body}</main>", "Portaria nº 12, de 2026")


@pytest.mark.parametrize("baseline", [act(articles(9)), act(PROSE), PDF], ids=["articles", "prose", "file"])
@pytest.mark.parametrize(
    "notice",
    [
        "Norma revogada.",
        "Ato tornado sem efeito por erro material.",
        "Norma revogada. O documento não está mais disponível.",
        "Eficácia suspensa por decisão judicial.",
        "Esta portaria não está mais em vigor.",
        "Texto substituído pela <a href='/p13'>Portaria nº 13</a> e pela <a href='/p14'>Portaria nº 14</a>.",
    ],
)
def test_a_notice_of_what_became_of_an_act_is_a_change(notice, baseline):
    assert impostor_reason(act(f"<p>{notice}</p>"), baseline, URL) is None


@pytest.mark.parametrize(
    "notice", ["Suspensa", "Tornada sem efeito.", "REVOGADA", "Anulada.", "Perdeu a eficácia.", "Sem vigência"]
)
def test_under_its_title_a_notice_need_not_name_the_act(notice):
    assert impostor_reason(act(f"<p>{notice}</p>"), act(articles(9)), URL) is None


@pytest.mark.parametrize(
    "notice",
    [
        "Sistema em manutenção.",
        "Estamos arrumando a casa.",
        "Serviço temporariamente suspenso.",
        "Suspensa para manutenção.",
        "O acesso à Portaria nº 12 foi suspenso.",
        "Consulta suspensa.",
        "Conta suspensa",
        "Sessão encerrada.",
        "Requisição rejeitada.",
        "Seu certificado foi revogado.",
        "Texto suspenso durante o período eleitoral.",
        "Para ver normas revogadas, entre: <form><input name=u><input type=password></form>",
        "",
    ],
)
def test_trouble_under_an_acts_title_is_still_an_impostor(notice):
    assert impostor_reason(act(f"<p>{notice}</p>"), act(articles(9)), URL)
