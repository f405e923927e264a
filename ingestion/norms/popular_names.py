"""The names by which well-known norms are cited."""

from datetime import date

from ingestion.norms.authorities import BODIES
from ingestion.norms.norm import CONSTITUTION, FEDERAL, Norm

FEDERAL_CONSTITUTION = Norm(CONSTITUTION, "1988", 1988, date(1988, 10, 5), FEDERAL)
_FEDERAL = """
decreto.lei 5452 1943-05-01 CLT; Consolidação das Leis do Trabalho
decreto.lei 2848 1940-12-07 Código Penal
decreto.lei 3689 1941-10-03 CPP; Código de Processo Penal
decreto.lei 1001 1969-10-21 Código Penal Militar
decreto.lei 1002 1969-10-21 Código de Processo Penal Militar
decreto.lei 3688 1941-10-03 Lei das Contravenções Penais
decreto.lei 4657 1942-09-04 LINDB; Lei de Introdução às Normas do Direito Brasileiro; Lei de Introdução ao Código Civil
lei 10406 2002-01-10 Código Civil
lei 3071 1916-01-01 Código Civil
lei 13105 2015-03-16 CPC; Código de Processo Civil
lei 5869 1973-01-11 CPC; Código de Processo Civil
lei 8078 1990-09-11 CDC; Código de Defesa do Consumidor; Código de Proteção e Defesa do Consumidor
lei 5172 1966-10-25 CTN; Código Tributário Nacional
lei 9503 1997-09-23 CTB; Código de Trânsito Brasileiro
lei 4737 1965-07-15 Código Eleitoral
lei 12651 2012-05-25 Código Florestal
lei 4771 1965-09-15 Código Florestal
lei 7565 1986-12-19 Código Brasileiro de Aeronáutica
lei 13709 2018-08-14 LGPD; Lei Geral de Proteção de Dados Pessoais; Lei Geral de Proteção de Dados
lei 12527 2011-11-18 LAI; Lei de Acesso à Informação
lei 12965 2014-04-23 Marco Civil da Internet
lei 9394 1996-12-20 LDB; Lei de Diretrizes e Bases da Educação Nacional; Lei de Diretrizes e Bases da Educação
lei 8069 1990-07-13 ECA; Estatuto da Criança e do Adolescente
lei 10741 2003-10-01 Estatuto da Pessoa Idosa; Estatuto do Idoso
lei 13146 2015-07-06 Estatuto da Pessoa com Deficiência; Lei Brasileira de Inclusão
lei 10257 2001-07-10 Estatuto da Cidade
lei 10826 2003-12-22 Estatuto do Desarmamento
lei 8906 1994-07-04 Estatuto da Advocacia
lei 11340 2006-08-07 Lei Maria da Penha
lei 7210 1984-07-11 Lei de Execução Penal
lei 8429 1992-06-02 Lei de Improbidade Administrativa
lei 12846 2013-08-01 Lei Anticorrupção
lei 14133 2021-04-01 Lei de Licitações e Contratos Administrativos; Lei de Licitações
lei 8666 1993-06-21 Lei de Licitações
lei 6404 1976-12-15 Lei das Sociedades por Ações; Lei das Sociedades Anônimas
lei 6015 1973-12-31 Lei de Registros Públicos
lei 9504 1997-09-30 Lei das Eleições
lei 9472 1997-07-16 Lei Geral de Telecomunicações
lei 13303 2016-06-30 Lei das Estatais
lei 8742 1993-12-07 LOAS; Lei Orgânica da Assistência Social
lei.complementar 101 2000-05-04 LRF; Lei de Responsabilidade Fiscal
"""
_ANEEL = (("414", date(2010, 9, 9)), ("482", date(2012, 4, 17)), ("1000", date(2021, 12, 7)))


def _shipped() -> dict[str, list[Norm]]:
    constitution = "CF; CRFB; Constituição Federal; Constituição da República Federativa do Brasil"
    names = {name: [FEDERAL_CONSTITUTION] for name in f"{constitution}; Constituição da República".split("; ")}
    for line in _FEDERAL.strip().splitlines():
        kind, number, day, known_as = line.split(" ", 3)
        for name in known_as.split("; "):
            names.setdefault(name, []).append(Norm(kind, number, int(day[:4]), date.fromisoformat(day), FEDERAL))
    for number, signed_on in _ANEEL:
        names[f"REN {number}"] = [Norm("resolucao.normativa", number, signed_on.year, signed_on, BODIES["ANEEL"])]
    return names


# A name that passed from one code to its successor lists the newest first.
SHIPPED = _shipped()
POPULAR_NAMES = {name: norms[0] for name, norms in SHIPPED.items()}
# What people type in a search. In a norm's own text these may mean something else, so the pass does not read them.
_TYPED = {
    "CF": "Carta Magna; Constituição Brasileira; Constituição do Brasil; CFRB",
    "Código Civil": "CC; CCB; Código Civil Brasileiro; Novo Código Civil; Cód. Civil",
    "Código Penal": "CP; CPB; Código Penal Brasileiro; Cód. Penal",
    "Código Penal Militar": "CPM",
    "Código de Processo Penal Militar": "CPPM",
    "CPC": "NCPC; Novo CPC; Novo Código de Processo Civil; Código Processual Civil",
    "CPP": "Código Processual Penal",
    "CDC": "Código do Consumidor; Código de Defesa dos Consumidores; Lei do Consumidor",
    "CLT": "Consolidação das Leis Trabalhistas",
    "CTB": "Código de Trânsito",
    "CTN": "Código Tributário",
    "LAI": "Lei de Acesso à Informação Pública; Lei de Acesso a Informações",
    "LDB": "LDBEN; Lei de Diretrizes e Bases",
    "LGPD": "Lei de Proteção de Dados; Lei de Proteção de Dados Pessoais",
    "Lei de Execução Penal": "LEP",
    "Lei de Improbidade Administrativa": "Lei de Improbidade",
    "Lei de Licitações": "Nova Lei de Licitações",
    "Lei das Sociedades Anônimas": "Lei das S.A.; Lei das S/A",
    "Marco Civil da Internet": "Marco Civil",
}
TYPED_NAMES = {typed: POPULAR_NAMES[name] for name, others in _TYPED.items() for typed in others.split("; ")}
WELL_KNOWN = {norm[:2]: norm for norms in SHIPPED.values() for norm in norms}
