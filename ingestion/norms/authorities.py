"""The bodies that issue norms, and the states."""

import re
from urllib.parse import urlsplit

from ingestion.norms.norm import BRAZIL, DISTRICT, FEDERAL, MUNICIPAL, STATE, slug

_BODIES = """
ANEEL Agência Nacional de Energia Elétrica
ANATEL Agência Nacional de Telecomunicações
ANVISA Agência Nacional de Vigilância Sanitária
ANS Agência Nacional de Saúde Suplementar
ANP Agência Nacional do Petróleo, Gás Natural e Biocombustíveis
ANA Agência Nacional de Águas
ANAC Agência Nacional de Aviação Civil
ANTT Agência Nacional de Transportes Terrestres
ANTAQ Agência Nacional de Transportes Aquaviários
ANM Agência Nacional de Mineração
ANCINE Agência Nacional do Cinema
ANPD Autoridade Nacional de Proteção de Dados
BCB/BACEN Banco Central do Brasil
CMN Conselho Monetário Nacional
CVM Comissão de Valores Mobiliários
SUSEP Superintendência de Seguros Privados
CNSP Conselho Nacional de Seguros Privados
CADE Conselho Administrativo de Defesa Econômica
CNPE Conselho Nacional de Política Energética
CONAMA Conselho Nacional do Meio Ambiente
CONTRAN Conselho Nacional de Trânsito
CNJ Conselho Nacional de Justiça
CNMP Conselho Nacional do Ministério Público
CJF Conselho da Justiça Federal
CFM Conselho Federal de Medicina
TSE Tribunal Superior Eleitoral
TST Tribunal Superior do Trabalho
TCU Tribunal de Contas da União
CGU Controladoria-Geral da União
AGU Advocacia-Geral da União
PGFN Procuradoria-Geral da Fazenda Nacional
RFB Receita Federal do Brasil
INSS Instituto Nacional do Seguro Social
IBAMA Instituto Brasileiro do Meio Ambiente e dos Recursos Naturais Renováveis
INMETRO Instituto Nacional de Metrologia, Qualidade e Tecnologia
ONS Operador Nacional do Sistema Elétrico
DNAEE Departamento Nacional de Águas e Energia Elétrica
SIT Secretaria de Inspeção do Trabalho
SEPRT Secretaria Especial de Previdência e Trabalho
MME Ministério de Minas e Energia
MTE Ministério do Trabalho e Emprego
MTP Ministério do Trabalho e Previdência
MTB Ministério do Trabalho
MF Ministério da Fazenda
ME Ministério da Economia
MS Ministério da Saúde
MEC Ministério da Educação
MMA Ministério do Meio Ambiente
MJSP Ministério da Justiça e Segurança Pública
MAPA Ministério da Agricultura
"""
_STATES = (
    "ac Acre,al Alagoas,ap Amapá,am Amazonas,ba Bahia,ce Ceará,df Distrito Federal,es Espírito Santo,go Goiás,"
    "ma Maranhão,ms Mato Grosso do Sul,mt Mato Grosso,mg Minas Gerais,pb Paraíba,pr Paraná,pa Pará,pe Pernambuco,"
    "pi Piauí,rj Rio de Janeiro,rn Rio Grande do Norte,rs Rio Grande do Sul,ro Rondônia,rr Roraima,"
    "sc Santa Catarina,sp São Paulo,se Sergipe,to Tocantins"
)
BODIES = {
    acronym: slug(name)
    for acronyms, _, name in (line.partition(" ") for line in _BODIES.strip().splitlines())
    for acronym in acronyms.split("/")
}
STATES = {entry[:2]: slug(entry[3:]) for entry in _STATES.split(",")}
_LONGEST_FIRST = sorted(set(BODIES.values()), key=len, reverse=True)
_OFFICES = re.compile(r"\b(?:(ministr[oa](?:\.estado)?)|secretari[oa])\b")
_STATE = re.compile(rf"\bestado\.({'|'.join(map(re.escape, STATES.values()))})\b")
_STATE_ACRONYM = re.compile(rf"\w\w(?: ?/ ?| [-–] |-| \()({'|'.join(STATES).upper()})\b")
_LOCAL_HOST = re.compile(rf"(?:^|\.)({'|'.join(STATES)})\.(?:gov|leg)\.br$|leis(?:municipais|estaduais)")
_FEDERAL_HOST = re.compile(r"(?:^|\.)(?:(?:planalto|presidencia|in)\.gov|(?:camara|senado|normas)\.(?:leg|gov))\.br$")
_CABINET = {"GM", "CD", "DC", "RDC", "GAB"}  # the head of a body, whose series is the body's own


def body_of_acronyms(acronyms: str) -> str:
    """Read "GM/MME". A unit that is not known numbers its own acts, so its ministry is no answer."""
    names = set(re.findall(r"[A-Z]+", acronyms.upper())) - _CABINET
    return BODIES.get(names.pop(), "") if len(names) == 1 else ""


def body_named(text: str, *, at_start: bool = False) -> str:
    """Return the first known body that a text names in full, or by the office of its head."""
    words = _OFFICES.sub(lambda found: "ministerio" if found[1] else "secretaria", slug(text))
    found = [(at, body) for body in _LONGEST_FIRST if (at := f".{words}.".find(f".{body}.")) >= 0]
    at, body = min(found, key=lambda each: each[0], default=(0, ""))
    return "" if at and at_start else body


def state_named(text: str) -> str:
    """Return the state in "… do Estado de São Paulo" or "… de Campinas - SP"."""
    words = slug(text)
    if found := _STATE.search(words):
        return found[1]
    if acronym := _STATE_ACRONYM.search(text):
        return STATES[acronym[1].lower()]
    return STATES["df"] if STATES["df"] in words else ""


def sphere_of_state(state: str) -> tuple[str, str]:
    """Return the authority and the place of a state's legislation."""
    return DISTRICT if state == STATES["df"] else STATE, f"{BRAZIL};{state}" if state else ""


def is_local(authority: str) -> bool:
    return authority in (STATE, MUNICIPAL, DISTRICT)


def site_of(url: str) -> tuple[str, str | None]:
    """Return the national authority whose site this is, and the state of a local site (empty when it has none)."""
    try:
        address = urlsplit(url.lower())
    except ValueError:
        return "", None
    host = address.hostname or ""
    if local := _LOCAL_HOST.search(host):
        return "", STATES.get(local[1], "")
    if _FEDERAL_HOST.search(host):
        return FEDERAL, None
    if not host.endswith((".gov.br", ".jus.br", "ons.org.br")):
        return "", None
    names = address.path.split("/")[1:2] if host == "www.gov.br" else host.split(".")[-3:-2]
    return BODIES.get("".join(names).upper(), ""), None
