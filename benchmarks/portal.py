"""A seeded static site that resembles a Brazilian legislation portal. The text is invented."""

import math
import os
import random
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

MEDIAN_BYTES = 30_000
SIGMA = 0.9
HUGE_BYTES = 1_000_000
HUGE_EVERY = 150  # one page in 150 is a code of about 1 MB

NOISE: dict[str, tuple[str, ...]] = {
    "none": (),
    "all": ("csrf", "nonce", "timestamp", "counter", "banner"),
}

SUBJECTS = (
    "O órgão competente|A autoridade administrativa|O Poder Executivo|A agência reguladora|"
    "O contratado|A concessionária|O servidor público|O Município|A União|O contribuinte|"
    "O conselho deliberativo|A comissão de licitação|O operador do sistema|O Ministério Público"
).split("|")
VERBS = (
    "deverá publicar|poderá suspender|fiscalizará|regulamentará|manterá atualizado|homologará|"
    "não poderá alterar|submeterá à consulta pública|encaminhará|revisará anualmente|divulgará"
).split("|")
OBJECTS = (
    "o relatório de gestão|o cadastro de fornecedores|o plano de contingência|o edital|"
    "o ato de outorga|o registro de preços|o laudo de avaliação|o termo de cooperação|"
    "o cálculo da contribuição|o processo de licenciamento|o period de transição|"
    "o orçamento de investimento|o contrato de concessão|o parecer técnico|o auto de infração"
).split("|")
CLAUSES = (
    "no prazo de {n} dias|nos termos do art. {n} desta Lei|sem prejuízo das sanções cabíveis|"
    "observado o disposto no regulamento|mediante decisão fundamentada|na forma do Anexo {n}|"
    "assegurados o contraditório e a ampla defesa|sob pena de multa de R$ {n}.000,00|"
    "ressalvadas as hipóteses de sigilo|até o limite de {n}% da receita líquida|"
    "após a manifestação da área técnica|em sítio eletrônico oficial|"
    "quando houver relevante interesse público|conforme a Resolução nº {n}"
).split("|")
ROMANS = "I II III IV V VI VII VIII".split()
MENU = "Início|Constituição|Leis|Decretos|Medidas Provisórias|Códigos|Pesquisa|Ouvidoria".split("|")
BANNERS = (
    "Campanha nacional de vacinação: procure o posto mais próximo",
    "Participe da consulta pública sobre governo digital",
    "Declare o imposto de renda dentro do prazo",
    "Conheça o novo portal de dados abertos",
    "Semana da educação financeira: inscrições abertas",
)

PAGE = """<!DOCTYPE html>
<html lang="pt-BR">
<head>
<meta charset="utf-8">
<title>{title}</title>
<script nonce="{nonce}">window.dataLayer = window.dataLayer || [];</script>
</head>
<body>
<header>
<h1>Portal da Legislação</h1>
<div class="banner">{banner}</div>
<form action="/busca"><input type="hidden" name="csrf" value="{csrf}"><input name="q"></form>
</header>
<nav><ul>
{menu}
</ul></nav>
<div id="conteudo">
<h2>{title}</h2>
{body}
</div>
<footer>
<p>Este texto não substitui o publicado no Diário Oficial.</p>
<p>Página gerada em {timestamp}</p>
<p>Você é o visitante nº {counter}</p>
</footer>
</body>
</html>
"""


@dataclass(frozen=True)
class Amendment:
    """One rewritten article. `marker` is a token that a correct diff must show."""

    path: str
    old: str
    new: str
    marker: str


def sentence(rng: random.Random) -> str:
    clauses = [c.format(n=rng.randint(2, 180)) for c in rng.sample(CLAUSES, rng.randint(1, 4))]
    return f"{rng.choice(SUBJECTS)} {rng.choice(VERBS)} {rng.choice(OBJECTS)}, {', '.join(clauses)}"


def item(rng: random.Random) -> str:
    return f"{rng.choice(OBJECTS)}, {rng.choice(CLAUSES).format(n=rng.randint(2, 180))}"


def markup(line: str) -> str:
    return f'<p style="text-indent:35px" align="justify"><font face="Arial" size="2">{line}</font></p>'


def law(rng: random.Random, size: int) -> list[str]:
    """Return the provisions of a law, one per line, that fill about `size` bytes of HTML."""
    lines: list[str] = []
    number = total = 0
    while total < size:
        number += 1
        incisos = ROMANS[: rng.choice((0, 0, 0, 2, 3, 5, 8))]
        label = f"Art. {number}º" if number < 10 else f"Art. {number}."
        article = [f"{label} {sentence(rng)}{':' if incisos else '.'}"]
        for roman in incisos:
            alineas = "abcd"[: rng.choice((0, 0, 0, 0, 2, 4))]
            article.append(f"{roman} - {item(rng)}{':' if alineas else ';'}")
            article += [f"{letter}) {item(rng)};" for letter in alineas]
        paragraphs = rng.choice((0, 0, 1, 2, 3))
        for n in range(1, paragraphs + 1):
            article.append(f"{'Parágrafo único.' if paragraphs == 1 else f'§ {n}º'} {sentence(rng)}.")
        lines += article
        total += sum(len(markup(line).encode()) + 1 for line in article)
    return lines


def amend(rng: random.Random, path: str, lines: list[str], revision: int) -> Amendment:
    """Rewrite the caput of one article, in place."""
    at = rng.choice([i for i, line in enumerate(lines) if line.startswith("Art. ")])
    old = lines[at]
    marker = f"15.{rng.randint(100, 999)}/{2024 + revision}"
    label = " ".join(old.split()[:2])
    lines[at] = f"{label} {sentence(rng)}. (Redação dada pela Lei nº {marker})"
    return Amendment(path, old, lines[at], marker)


def page(title: str, body: str, revision: int = 1, noise: Collection[str] = ()) -> str:
    """Wrap `body` in the portal's chrome; the parts named in `noise` vary with `revision`."""

    def tick(kind: str) -> int:
        return revision if kind in noise else 1

    def token(kind: str) -> str:
        return random.Random(f"{kind}:{title}:{tick(kind)}").randbytes(16).hex()

    return PAGE.format(
        title=title,
        body=body,
        menu="\n".join(f'<li><a href="/index.html#m{i}">{m}</a></li>' for i, m in enumerate(MENU)),
        nonce=token("nonce"),
        csrf=token("csrf"),
        banner=BANNERS[tick("banner") % len(BANNERS)],
        timestamp=f"{tick('timestamp') % 28 + 1:02}/03/2026 às 09:{tick('timestamp') * 7 % 60:02}:15",
        counter=1_204_331 + 977 * tick("counter"),
    )


class Portal:
    """The site's files, in `www`. Each `amend` is one more revision."""

    def __init__(self, www: Path, pages: int, seed: int) -> None:
        self.www, self.seed, self.revision = www, seed, 1
        self.laws: dict[str, list[str]] = {}
        self.titles: dict[str, str] = {}
        for number in range(pages):
            rng = random.Random(f"{seed}:law:{number}")
            size = min(int(rng.lognormvariate(math.log(MEDIAN_BYTES), SIGMA)), HUGE_BYTES)
            path = f"/leis/l{8000 + number}.htm"
            self.laws[path] = law(rng, HUGE_BYTES if number % HUGE_EVERY == HUGE_EVERY - 1 else size)
            self.titles[path] = f"Lei nº {8000 + number:,}, de {1990 + number % 35}".replace(",", ".", 1)
        (www / "leis").mkdir(parents=True, exist_ok=True)
        self._publish(self.laws, "none", modified_at=time.time() - 86400)

    def amend(self, noise: str = "none", fraction: float = 0.05) -> list[Amendment]:
        """Rewrite one article in some laws. With noise, the chrome of every page changes too."""
        self.revision += 1
        rng = random.Random(f"{self.seed}:draw:{self.revision}")
        drawn = rng.sample(list(self.laws), round(len(self.laws) * fraction))
        amendments = [amend(rng, path, self.laws[path], self.revision) for path in drawn]
        self._publish(self.laws if NOISE[noise] else drawn, noise, modified_at=time.time() - 3600 + self.revision)
        return amendments

    def _publish(self, paths: Collection[str], noise: str, modified_at: float) -> None:
        bodies = {path: (self.titles[path], "\n".join(map(markup, self.laws[path]))) for path in paths}
        if len(paths) == len(self.laws):
            links = "\n".join(f'<p><a href="{path}">{title}</a></p>' for path, title in self.titles.items())
            bodies["/index.html"] = "Leis Ordinárias", links
        for path, (title, body) in bodies.items():
            file = self.www / path[1:]
            file.write_text(page(title, body, self.revision, NOISE[noise]), encoding="utf-8")
            os.utime(file, (modified_at, modified_at))
