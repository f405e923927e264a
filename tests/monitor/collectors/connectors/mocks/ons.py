"""SYNTHETIC: ONS's list of procedures and its PDFs, as a public client describes them."""

import json

from tests.ingestion.reading.files.builders import typeset
from tests.monitor.collectors.connectors.mocks.publisher import Publisher, require
from tests.support.origin import Response

FOLDER = "/sites/soumaisons/portalgar"
COLUMNS = {
    *("Id", "Title", "modulo", "subModulo", "tipoDocumento", "revisao", "vigenciaInicio", "vigenciaFim", "vigente"),
    *("File/Name", "File/ServerRelativeUrl"),
}
FILTER = "(ContentTypeId eq '0x01007804C612865B0049A34ECAAA0B89AE94') and (vigente eq 'Vigente')"


def procedure(days):
    return typeset(
        [
            "1. OBJETIVO",
            "1.1. Estabelecer os prazos das intervenções na rede.",
            "2. PRAZOS",
            f"2.1. O agente solicita a intervenção com {days} dias de antecedência.",
            "2.2. O operador responde por escrito.",
        ]
    )


class OnsMock(Publisher):
    connector, base_path = "ons", "/ons.portalempregado.proxy"

    def __init__(self, origin):
        super().__init__(origin)
        self.rows, self.files, self.envelope = {}, {}, {}

    def publish(self, name, days=30, file_name=None):
        """Replaces the row of this name, if there is one."""
        number = [*self.files, name].index(name) + 1
        file_name = file_name or f"Submódulo 6.{number}-RS_2026.04"
        self.files[name] = file_name, procedure(days)
        self.rows[name] = {
            "Id": number,
            "Title": file_name,
            "modulo": "Módulo 6",
            "subModulo": f"6.{number} - Intervenções {name}",
            "tipoDocumento": "Responsabilidades",
            "revisao": file_name.split("_")[1],
            "vigenciaInicio": "2026-04-15T03:00:00Z",
            "vigenciaFim": None,
            "vigente": "Vigente",
            "File": {"Name": f"{file_name}.docx", "ServerRelativeUrl": f"{FOLDER}/ecmdocuments/{file_name}.docx"},
        }

    def revise(self, name, days):
        self.publish(name, days, self.files[name][0].replace("2026.04", "2026.11"))

    def withdraw(self, name):
        del self.rows[name]

    def route(self, path, query, headers):
        if path == f"{self.base_path}/garapi/api/processo/retornarpdf":
            wanted = {f"{FOLDER}/ecmpdf/{file}.pdf": (name, body) for name, (file, body) in self.files.items()}
            require(query.keys() == {"url"}, "parameters")
            return self.download(*wanted[query["url"][0]], "application/pdf")
        require(path == f"{self.base_path}/garproxy/_api/web/lists/getbytitle('ecm-documents')/items", "path")
        require(headers["Accept"] == "application/json", "SharePoint would answer in XML")
        require(query.keys() == {"$select", "$expand", "$filter", "$top"}, "parameters")
        require(set(query["$select"][0].split(",")) == COLUMNS and query["$expand"] == ["File"], "columns")
        require(query["$filter"] == [FILTER] and int(query["$top"][0]) <= 5000, "filter")
        body = json.dumps({"value": list(self.rows.values())} | self.envelope)
        return self.list_fault or Response(body, 200, "application/json")
