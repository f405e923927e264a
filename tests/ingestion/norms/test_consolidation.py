import json
import random
from collections import Counter

import pytest

from datta.cli import main
from ingestion.norms import Verdict, analyse, check, consolidate
from ingestion.reading import read

ENACTS = "O PRESIDENTE DA REPÚBLICA Faço saber que o Congresso Nacional decreta e eu sanciono a seguinte Lei:"
LAW = "Lei nº 9.000, de 2 de março de 1995"
WORDS = "prazo multa empresa registro órgão contrato serviço tarifa consumidor relatório anual público".split()
ROMAN = "I II III IV V VI".split()
SOLE = "Parágrafo único"
DOTS = "." * 30


class Node:
    """A provision of a generated law. `was` is its name before the act, and None when the act adds it."""

    def __init__(self, chance, name, depth):
        self.name = self.was = name
        self.depth, self.text, self.is_worded, self.is_revoked = depth, sentence(chance), False, False
        self.children = []
        if depth < 3 and chance.random() < 0.5:
            self.children = [Node(chance, name_of(max(depth + 1, 2), n), max(depth + 1, 2)) for n in range(2)]
        if depth == 0:
            count = chance.randrange(4)
            self.children += [Node(chance, SOLE if count == 1 else name_of(1, n), 1) for n in range(count)]

    @property
    def label(self):
        return self.name + ([".", ".", " -", ")"][self.depth] if self.name[-1] != "º" else "")

    @property
    def cited(self):
        return ["", "", "inciso ", "alínea "][self.depth] + (self.was.lower() if self.depth < 2 else self.was)

    def walk(self, above=()):
        if not self.is_revoked:
            yield (*above, self)
            for child in self.children:
                yield from child.walk((*above, self))

    def as_new(self):
        for *_, node in self.walk():
            node.was, node.is_worded = None, True
        return self

    def quoted(self):
        inner = [line for child in self.children if not child.is_revoked for line in child.quoted() or [DOTS]]
        if self.is_worded or set(inner) - {DOTS}:
            return [f"{self.label} {self.text if self.is_worded else DOTS}", *inner]
        return []


def sentence(chance):
    return " ".join(chance.choices(WORDS, k=9)).capitalize() + "."


def name_of(depth, n):
    return [f"Art. {n + 1}{'º' * (n < 9)}", f"§ {n + 1}º", ROMAN[n % 6], "abcdef"[n % 6]][depth]


def rows(articles):
    chains = [chain for article in articles for chain in article.walk()]
    return [(", ".join(node.name for node in chain), f"{chain[-1].label} {chain[-1].text}") for chain in chains]


def amend(chance, articles):
    """Change the law in place, and return the articles of the act that does so."""
    sentences, revocations, loose = [], [], []
    for article in list(articles):
        renumbers = ""
        for chain in list(article.walk()):
            node, roll = chain[-1], chance.random()
            if any(each.is_revoked for each in chain):
                continue
            if roll < 0.06:
                node.is_revoked = True
                revocations.append("o " + " do ".join(each.cited for each in reversed(chain)))
            elif roll < 0.2:
                node.text, node.is_worded = sentence(chance), True
            elif roll < 0.3 and node.depth < 3:
                depth = max(node.depth + 1, chance.choice([1, 2]))
                siblings = [child for child in node.children if child.depth == depth]
                name = SOLE if depth == 1 and not siblings else name_of(depth, len(siblings))
                at = len(node.children) if depth == 1 else len(siblings)
                if siblings and siblings[0].name == SOLE:
                    if chance.random() < 0.5:
                        renumbers = ", renumerando-se o atual parágrafo único como § 1º"
                    siblings[0].name = "§ 1º"
                    node.children.append(Node(chance, name, depth).as_new())
                    break
                node.children.insert(at, Node(chance, name, depth).as_new())
        quoted = [] if article.is_revoked else article.quoted()
        if quoted and (renumbers or chance.random() < 0.5):
            lead = f"O {article.cited} da {LAW}, passa a vigorar com a seguinte redação{renumbers}:"
            sentences.append([lead, *quote(quoted)])
        elif quoted:
            loose += quote(quoted)
        if chance.random() < 0.15:
            added = Node(chance, f"{article.name}-A", 0).as_new()
            articles.insert(articles.index(article) + 1, added)
            loose += quote(added.quoted())
    if loose:
        sentences.append([f"A {LAW}, passa a vigorar com as seguintes alterações:", *loose])
    if revocations and chance.random() < 0.5:
        sentences.append([f"Ficam revogados {' e '.join(revocations)} da {LAW}."])
    elif revocations:
        entries = [f"{ROMAN[n]} - {' e '.join(revocations[n::3])};" for n in range(min(3, len(revocations)))]
        sentences.append([f"Ficam revogados os seguintes dispositivos da {LAW}:", *entries])
    sentences.append(["Fica revogado o art. 1º da Lei nº 9.001, de 1995."])
    return [line for n, (lead, *rest) in enumerate(sentences) for line in (f"{name_of(0, n)} {lead}", *rest)]


def quote(lines):
    return ("“" + "\n".join(lines) + "” (NR)").split("\n")


def page(heading, lines):
    paragraphs = "".join(f"<p>{line}</p>" for line in (heading, ENACTS, *lines))
    return f'<html><meta charset="utf-8"><body>{paragraphs}</body></html>'.encode()


@pytest.mark.parametrize("seed", range(70))
def test_a_drafted_act_gives_back_the_amended_law(seed, tmp_path, capsys):
    chance = random.Random(seed)
    articles = [Node(chance, name_of(0, n), 0) for n in range(chance.randint(3, 12))]
    before = rows(articles)
    law = page("LEI Nº 9.000, DE 2 DE MARÇO DE 1995", [text for _, text in before])
    act = page("LEI Nº 20.000, DE 3 DE MAIO DE 2030", amend(chance, articles))
    after = rows(articles)

    amendments = [each for each in analyse(read(act).provisions).amendments if each.norm.number == "9000"]
    projection = consolidate(read(law).provisions, [amendments])
    assert [(each.path, each.text) for each in projection.provisions if each.article and each.in_force] == after
    assert not projection.unapplied
    assert {check(each, projection.provisions).verdict for each in amendments} <= {Verdict.AGREES}

    (tmp_path / "law.html").write_bytes(law)
    (tmp_path / "act.html").write_bytes(act)
    code = main(["consolidate", str(tmp_path / "law.html"), str(tmp_path / "act.html"), "--json"])
    changes = json.loads(capsys.readouterr().out)["provisions"]
    gone = {change["old_path"] or change["path"] for change in changes if change["old"]}
    kept = {path: text for path, text in before if path not in gone}
    for change in changes:  # what only moves with its paragraph is not listed
        if old := change["old_path"]:
            kept = {path.replace(f"{old}, ", f"{change['path']}, "): text for path, text in kept.items()}
    worded = {change["path"]: change["new"] for change in changes if change["kind"] not in ("REVOKED", "REMOVED")}
    assert kept | worded == dict(after)
    assert code == (before != after)


def test_what_has_no_place_in_the_law_is_reported(tmp_path, capsys):
    (tmp_path / "law.html").write_bytes(page("LEI Nº 9.000, DE 2 DE MARÇO DE 1995", ["Art. 1º Vale."]))
    (tmp_path / "act.html").write_bytes(page("LEI Nº 9.500, DE 1997", [f"Art. 1º Revoga-se o art. 7º da {LAW}."]))
    assert main(["consolidate", str(tmp_path / "law.html"), str(tmp_path / "act.html")]) == 1
    assert "Não aplicado" in capsys.readouterr().out
    assert main(["norm", str(tmp_path / "act.html")]) == 0
    assert "Revoga o art. 7º da Lei nº 9.000, de 1995" in capsys.readouterr().out
    assert main(["norm", str(tmp_path / "missing.html")]) == 2


def test_the_real_lgpd_agrees_with_the_act_that_amended_it(shared):
    act = analyse(read((shared / "corpus/office/LEI-13853-2019-07-08-CP-S01.docx").read_bytes()).provisions)
    law = read((shared / "corpus/planalto/lgpd_2020-06-30.htm").read_bytes()).provisions
    verdicts = {each.target: check(each, law, act.identity.norm).verdict for each in act.amendments}
    assert Counter(verdicts.values()) == {Verdict.AGREES: 122, Verdict.OVERTAKEN: 1}
    assert verdicts["Art. 65, II"] is Verdict.OVERTAKEN  # reworded by Medida Provisória 959
    assert [change.path for change in consolidate(law, [act.amendments]).difference.provisions] == ["Art. 65, II"]
