import io
import json
import sys

import pytest

from datta.cli.documents import diff, extract


@pytest.fixture
def page(tmp_path):
    def write(name, *paragraphs):
        body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
        (tmp_path / name).write_text(f"<html><head><title>Lei 1</title></head><body>{body}</body></html>", "utf-8")
        return str(tmp_path / name)

    return write


def test_extract_answers_in_json(page, capsys):
    assert extract([page("a", "<strike>Art. 1º Antigo.</strike>", "Art. 1º Novo."), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {
        "title": "Lei 1",
        "text": "Art. 1º Novo.",
        "provisions": [
            {"path": "Art. 1º", "article": "1", "text": "Art. 1º Antigo.", "in_force": False},
            {"path": "Art. 1º", "article": "1", "text": "Art. 1º Novo.", "in_force": True},
        ],
    }


def test_extract_marks_struck_text_in_words(page, capsys):
    extract([page("a", "<strike>Art. 1º Antigo.</strike>", "Art. 1º Novo.")])
    assert capsys.readouterr().out == "Lei 1\n\nArt. 1º\n    [sem vigência] Art. 1º Antigo.\n    Art. 1º Novo.\n"


def test_diff_exits_zero_when_nothing_changed(page, capsys):
    assert diff([page("a", "Art. 1º Vale."), page("b", "<b>Art. 1º</b>  Vale.")]) == 0
    assert capsys.readouterr().out == "Sem mudanças\n"


def test_diff_prints_a_redline_that_needs_no_colour(page, capsys):
    assert diff([page("a", "Art. 1º São dez dias."), page("b", "Art. 1º São doze dias.")]) == 1
    assert capsys.readouterr().out == "Altera o art. 1º\n\nArt. 1º · alterado\n    Art. 1º São [-dez-] {+doze+} dias.\n"


@pytest.mark.parametrize(("no_colour", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colours(page, capsys, monkeypatch, no_colour, coloured):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("NO_COLOR", no_colour)
    monkeypatch.setenv("TERM", "xterm")
    diff([page("a", "Art. 1º São dez dias."), page("b", "Art. 1º São doze dias.")])
    assert ("\x1b[32m{+doze+}\x1b[0m" in capsys.readouterr().out) == coloured


def test_links_resolve_against_the_given_address(page, capsys):
    old, new = (page(name, f'Veja a tabela de preços no <a href="{name}.pdf">Anexo I</a>.') for name in "ab")
    assert diff([old, new, "--json", "--url", "https://example.org/leis/1"]) == 1
    (link,) = json.loads(capsys.readouterr().out)["links"]
    assert (link["old"], link["new"]) == ("https://example.org/leis/a.pdf", "https://example.org/leis/b.pdf")


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_source_cannot_send_escapes_to_the_terminal(page, capsys, flags):
    hostile = page("b", "Art. 1º Vale\x9b2J \u202eoutro\x1b[2J texto.")
    extract([hostile, *flags])
    diff([page("a", "Art. 1º Vale."), hostile, *flags])
    shown = capsys.readouterr().out
    assert "outro" in shown
    assert not set(shown) & set("\x1b\x9b\u202e")


def test_a_missing_file_is_trouble_in_one_line(page, tmp_path, capsys):
    assert diff([page("a", "Texto."), str(tmp_path / "nada")]) == 2
    assert capsys.readouterr() == ("", f"datta diff: {tmp_path / 'nada'}: não existe\n")


def test_wrong_usage_is_explained_in_portuguese(capsys):
    assert diff(["só-um"]) == 2
    assert (
        capsys.readouterr().err
        == "datta diff: argumentos inválidos. Uso: datta diff [-h] [--url URL] [--json] ANTIGO NOVO\n"
    )


def test_an_unreadable_file_is_trouble_to_extract_but_is_compared_by_its_bytes(tmp_path, capsys):
    one, other = tmp_path / "a.pdf", tmp_path / "b.pdf"
    one.write_bytes(b"%PDF-1.7 danificado\n%%EOF")
    other.write_bytes(b"%PDF-1.7 danificado de novo\n%%EOF")
    assert extract([str(one)]) == 2
    assert capsys.readouterr().err.startswith(f"datta extract: {one}: ")
    assert (diff([str(one), str(one)]), diff([str(one), str(other)])) == (0, 1)


@pytest.mark.parametrize(("options", "shown"), [(["--json"], "Art. 1º Ação."), ([], "Art. 1? A??o.")])
def test_an_ascii_locale_does_not_stop_the_output(page, monkeypatch, options, shown):
    output = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output, encoding="ascii"))
    assert extract([page("a", "Art. 1º Ação."), *options]) == 0
    assert shown in output.getvalue().decode()
