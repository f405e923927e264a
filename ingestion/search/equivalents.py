"""The words that norms use for what people call something else."""

from collections.abc import Sequence

from ingestion.search.entries import roots_in

# What people say, and then what norms say for it. Those words count for less than the one that was typed.
_WORDS = """
tempo dura: prazo periodo duracao
demissao demitido: dispensa despedida rescisao
patrao chefe: empregador
empresa: empregador fornecedor controlador
funcionario: empregado trabalhador servidor
trabalhador: empregado
empregado: trabalhador
salario: remuneracao
gravida gravidez: gestante gravidez
extra: extraordinaria suplementar
almoco: alimentacao refeicao
descanso folga pausa: repouso intervalo descanso
loja vendedor: fornecedor comerciante
cliente comprador: consumidor
compra: aquisicao contratacao
desistir: arrependimento renuncia
defeito estragado: vicio
propaganda anuncio: publicidade
devolver: restituir reembolso repeticao
trocar: substituir
divida: debito inadimplemento
atraso: mora inadimplemento
corte desligar: suspensao interrupcao
religar: restabelecer
luz: energia fornecimento
conta boleto: fatura
relogio: medidor
apagar deletar: eliminar excluir
vazamento: incidente
autorizacao: consentimento permissao
permitido: licito admitido facultado
proibido: vedado defeso
punicao castigo: pena sancao penalidade
crime: delito infracao
matar assassinato: homicidio
cadeia: prisao reclusao detencao
policia delegado: policial
indenizacao: reparacao ressarcimento
prejuizo: dano
morte morrer: falecimento obito morte
heranca herdar: sucessao herdeiro
pensao: alimentos
marido esposa casal: conjuge
aluguel alugar: locacao
inquilino: locatario
dono: proprietario
casa: domicilio residencia moradia
carro: veiculo
crianca adolescente: menor
escola: ensino educacao
professor: docente
aluno: educando estudante
faculdade: universidade superior
comeca: inicio
termina acaba: extingue cessa fim
mudar: alterar modificar
cancelar: revogar rescindir anular
pedir: requerer solicitar
avisar: notificar comunicar informar
recorrer: recurso
maximo limite: exceder maximo limite superior
minimo: menos inferior
idade: anos
gratis: gratuito
obrigatorio: exigido
requisito: condicao exigencia
hipotese situacao motivo: caso hipotese
tipo: especie modalidade
imposto: tributo
juiz: magistrado
governo: administracao
sigilo: segredo
conserto: reparo sanar
cabe: cabimento admissivel
xingar xingamento insultar: injuriar ofender
propina suborno: vantagem corrupcao
roubar: subtrair furto
golpe enganar: fraude estelionato enganosa
bater agredir agressao: lesao violencia
mentira mentir: falso
bebado: embriaguez
faltar: comparecer ausencia
entrar invadir: penetrar ingressar
casar: casamento
separar: divorcio dissolucao
adotar: adocao
terreno: imovel area
vizinho: confinante vizinhanca
emprestimo: mutuo credito
parcela: prestacao
caducar: decadencia prescricao
botao: acionador dispositivo
treinamento: capacitacao
perigoso: periculosidade risco
queimar: dano
ganhar: receber perceber
gastar: despesa aplicar
esconder: ocultar
fugir: fuga evasao
soltar: liberdade soltura
votar: voto eleitoral
remedio: medicamento
"""
# Expressions whose words, one by one, do not lead to the rule. What norms say is sought beside them.
_IDIOMS = """
venda casada: condicionar fornecimento produto
nome sujo, nome negativado, serasa, spc: cadastros consumidor negativas
decimo terceiro, 13 salario: gratificacao natal
mandado embora, mandar embora: despedida rescisao
home office: teletrabalho
carteira assinada, assinar carteira: anotar ctps
banco de horas: compensacao jornada
rescisao indireta: empregado considerar rescindido
justica gratuita: gratuidade
presuncao de inocencia: culpado transito julgado
clausula petrea: emenda abolir
teto salarial, teto constitucional: subsidio exceder
energia solar, painel solar: microgeracao
maioridade penal: menores dezoito inimputaveis
"""


def _read(table: str) -> list[tuple[str, str]]:
    return [(said, written) for said, written in (line.split(": ") for line in table.strip().splitlines())]


def _by_root() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for said, written in _read(_WORDS):
        for root in roots_in(said):
            found.setdefault(root, set()).update(roots_in(written))
    return found


def _run_of_roots(words: str) -> str:
    return f" {' '.join(roots_in(words))} "


_BY_ROOT = _by_root()
_BY_IDIOM = {_run_of_roots(idiom): written.split() for said, written in _read(_IDIOMS) for idiom in said.split(", ")}


def equivalents_of(root: str) -> set[str]:
    """Roots."""
    return _BY_ROOT.get(root, set())


def words_for_idioms(words: Sequence[str]) -> list[str]:
    """What norms say for the expressions among these folded words."""
    typed = _run_of_roots(" ".join(words))
    return [word for idiom, written in _BY_IDIOM.items() if idiom in typed for word in written]
