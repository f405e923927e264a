"""An invented company's policy, which cites the town's water law by its popular name."""

from datta.demo.layout import Site, Text

INTRANET = Site("/empresa/", "Águas do Vale Imaginário S.A.", "Políticas internas")
WATER_LAW_NAME = "Lei da Água de Vale Imaginário"
WATER_LAW_URN = "urn:lex:br;minas.gerais;vale.imaginario:municipal:lei:2020-03-03;101"

TEXTS: dict[str, Text] = {
    f"{INTRANET.root}atendimento.html": (
        "Política de Atendimento ao Cliente",
        [
            "Art. 1º Esta política orienta as equipes de atendimento e de cobrança.",
            f"Art. 2º A fatura nunca é inferior à tarifa mínima do art. 2º da {WATER_LAW_NAME}.",
            "Art. 3º As interrupções programadas são avisadas na véspera, por mensagem de texto, em cumprimento ao "
            f"inciso II do art. 3º da {WATER_LAW_NAME}.",
            "Art. 4º As reclamações sobre o aviso de que trata o art. 3º são respondidas em cinco dias.",
        ],
    )
}
