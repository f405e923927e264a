"""What a question in plain Portuguese is about: its words without those that only ask, and their equivalents."""

from collections.abc import Iterable
from typing import NamedTuple

from ingestion.search.entries import roots_in
from ingestion.search.inflection import STOP_WORDS

MOST_CONCEPTS = 24

ASKING = frozenset("qual quais quando quanto quanta quantos quantas quem onde como porque posso pode podem".split())
_EMPTY = (
    STOP_WORDS
    | ASKING
    | set(
        """sao ser sera sendo foi era esta estao estou sou ha tem tenho temos ter tiver teve existe existem faz fazer
        faco feito fica ficar vai vale acontece significa quer dizer diz dispoe preve fala trata segundo conforme eu me
        meu minha meus minhas mim ele ela eles elas seu sua seus suas dele dela lhe voce isso esse essa este desse
        dessa deste desta nesse nessa alguem algum alguma algo outro outra outros outras uns umas pelos pelas num numa
        sobre mas ja ainda tambem so muito deve devem devo preciso precisa precisam podemos possivel saber gostaria
        consiste entende artigo art nao brasil lei""".split()
    )
)
# Each line joins what people say and what norms say. They count for less than the word that was typed.
_EQUIVALENTS = """
prazo tempo duracao periodo
dura duracao prazo
demissao dispensa despedida rescisao
patrao empregador
empresa empregador fornecedor
funcionario empregado trabalhador servidor
salario remuneracao
gravida gestante gravidez
extra extraordinaria suplementar
almoco alimentacao refeicao
descanso repouso intervalo
folga repouso descanso
loja fornecedor comerciante vendedor
cliente consumidor
compra aquisicao contratacao
desistir arrependimento
defeito vicio
propaganda publicidade
devolver restituir reembolso repeticao
trocar substituir
divida debito inadimplemento
atraso mora inadimplemento
corte suspensao interrupcao desligamento
luz energia
conta fatura
relogio medidor
apagar eliminar excluir
vazamento incidente
autorizacao consentimento permissao
permitido licito admitido facultado
proibido vedado defeso
punicao pena sancao penalidade
crime delito infracao
matar homicidio
cadeia prisao reclusao detencao
policia policial delegado
indenizacao reparacao ressarcimento
prejuizo dano
morte falecimento obito
heranca sucessao espolio
pensao alimentos
marido esposa conjuge
casal conjuges
aluguel locacao
inquilino locatario
dono proprietario
casa domicilio residencia moradia
carro veiculo
crianca menor
escola ensino escolar
professor docente
aluno educando estudante
faculdade universidade
comeca inicio
termina acaba extingue cessa
mudar alterar modificar
cancelar revogar rescindir anular
pedir requerer solicitar
responder resposta
contestar defesa
recorrer recurso
maximo limite exceder
minimo menos
idade anos
valor montante
gratis gratuito
obrigatorio obrigado exigido
requisito condicao exigencia
hipotese caso situacao
tipo especie modalidade
definicao conceito considera
imposto tributo
juiz magistrado
vereador legislativo
governo administracao
sigilo segredo
conserto reparo
documento comprovante
"""


class Concept(NamedTuple):
    word: str
    root: str
    equivalents: frozenset[str]  # roots


def _equivalents() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for line in _EQUIVALENTS.strip().splitlines():
        roots = roots_in(line)
        for root in roots:
            found.setdefault(root, set()).update(roots)
    return found


_BY_ROOT = _equivalents()


def concepts_of(words: Iterable[str], *, is_question: bool) -> list[Concept]:
    """One for each root, in the order typed. The words are folded."""
    words = [word for word in words if word not in STOP_WORDS]
    telling = [word for word in words if word not in _EMPTY] if is_question else words
    by_root = {roots_in(word)[0]: word for word in telling or words}
    return [
        Concept(word, root, frozenset(_BY_ROOT.get(root, set()) - by_root.keys() if is_question else ()))
        for root, word in list(by_root.items())[:MOST_CONCEPTS]
    ]
