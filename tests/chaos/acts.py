"""A site that publishes acts, each of which amends one law that is followed but not watched."""

from tests.support.origin import Origin
from tests.support.pages import index, paragraphs

AMENDED_LAW = "Lei nº 7.001, de 3 de maio de 2010"


def act(number):
    return paragraphs(
        f"LEI Nº {9000 + number}, DE 5 DE MARÇO DE 2024",
        "O PRESIDENTE DA REPÚBLICA Faço saber que o Congresso Nacional decreta e eu sanciono a seguinte Lei:",
        f"Art. 1º A {AMENDED_LAW}, passa a vigorar com a seguinte alteração:",
        f"“Art. 1º O órgão responderá em {10 + number} dias.” (NR)",
        "Art. 2º Esta Lei entra em vigor na data de sua publicação.",
    )


class Acts:
    def __init__(self):
        self.origin = Origin("127.0.3.1")
        self.paths = []
        self.publish()  # part of the first capture
        self.root = self.origin.url("/")

    @property
    def news(self):
        return [self.origin.url(path) for path in self.paths[1:]]

    def publish(self):
        number = len(self.paths) + 1
        self.origin.serve(f"/ato{number}", act(number))
        self.paths.append(f"/ato{number}")
        self.origin.serve("/", index(*self.paths))

    def close(self):
        self.origin.close()
