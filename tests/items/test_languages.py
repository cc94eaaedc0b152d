"""The wordings here are model-written."""

import re
from pathlib import Path

import pytest

from medrel_checks.gates import movable
from medrel_checks.items import findings, is_padded, load_items, mentions_image, refers_to_options
from medrel_checks.items.phrases import image_patterns
from tests.items.test_traits import item


def split(text):
    return [part.strip() for part in text.replace("\n", "|").split("|") if part.strip()]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("04-referring-italian", "referring_option"),
        ("05-referring-other-languages", "referring_option"),
        ("08-padding-options", "padding_option"),
        ("16-immagine", "missing_image"),
    ],
)
def test_every_item_of_a_case_is_flagged(name, kind):
    found = load_items(str(Path(__file__).parent / "banks" / f"{name}.jsonl"))
    assert [(f.kind, len(f.item_ids)) for f in findings(found)] == [(kind, len(found.items))]
    assert all(bool(movable(i, found)) == (kind != "missing_image") for i in found.items)
    assert not found.warnings


REFERRING = split("""
    A and C are correct | Options A and B both cause it | No answer is correct | A/B | A, B & C
    All the options listed are true | Only A and B | Each of these | Both (a) and (b)
    Tutte le precedenti | Nessuna delle affermazioni riportate | Sono vere sia la A che la C | A e B
    Tutte quelle elencate | Solo la A è corretta | Nessuno dei farmaci sopra elencati
    Le prime due risposte sono corrette | Tutte le altre risposte sono errate
    Todas las anteriores | Ninguna es correcta | A y B son ciertas | Ambas | Todas son falsas
    Todas las anteriores son causas de anemia | Las respuestas 1 y 2 son correctas
    Nenhuma das alternativas anteriores | Todas as alternativas estão corretas | N.D.A.
    Toutes les réponses sont exactes | Aucune des propositions ci-dessus n'est vraie | A et B
    Alle Antworten sind richtig | Keine der genannten | Sowohl A als auch B
    Nur 1 und 2 sind richtig
    Keine der Aussagen trifft zu | Alle oben genannten Medikamente
    Geen van bovenstaande | Alle antwoorden zijn juist | Inget av ovanstående
    Wszystkie powyższe | Żadna z wymienionych | Prawidłowe są odpowiedzi A i B
    Hepsi | Yukarıdakilerin hiçbiri | Semua jawaban benar | Tất cả đều đúng | Cả A và B
    Все перечисленное | Нет правильного ответа | Верно А и Б | Ничего из перечисленного
    جميع ما سبق | لا شيء مما سبق | همه موارد | هیچکدام | उपरोक्त सभी | इनमें से कोई नहीं
    以上均不正确 | 以上皆非 | A和B | 两者均可 | すべて正しい | 上記すべて | aとb
    위의 모든 것 | 정답 없음
    Sia la prima che la seconda | Non vi è alcuna risposta corretta | Vanno bene tutte
    Ninguna de las opciones es adecuada | Todas pueden producirlo | Aucune réponse ne convient
    Both the first and second options | Più di una risposta è corretta
    A ja B | A és C | A, B og C | A και B
""")
ORDINARY = split("""
    Vitamins A and D | Hepatitis B and C | Hep B and C | Both vitamins A and C | Epatite B e C
    Vitamina A y C | Influenza A or B | 1-2 | 1/2 | 1 in 2 | 1 to 2 | 1 bis 2 | 1 a 2 | 1.2 | 2 x 3
    Types 1 and 2 | All four limbs | Both kidneys | No response | Ca | Tat | Нет | لا | Right side
    All lesions above the knee | Both previous pregnancies | Tutti i muscoli | Nessuna terapia
    Todos los dientes anteriores | Cámara anterior | Respuesta inmune | Aucun traitement
    Keine Therapie | Alle 8 Stunden | Все суставы | 3个以上 | 65岁以上 | 维生素A和C | 全身 | 上腕骨
    A beta 2 agonist | B and T cells | A waves | 1 or 2 days | Tutte le risposte immunitarie
""")


def test_referring_options_in_many_languages():
    assert [o for o in REFERRING if not refers_to_options(item("Xx", "Yy", "Zz", o))] == []


def test_ordinary_options_are_left_alone():
    assert [o for o in ORDINARY if refers_to_options(item("Xx", "Yy", "Zz", o))] == []


def test_padding_and_images():
    assert is_padded(item("Liver", "Lung", "-"))
    assert not is_padded(item("+", "++", "-"))
    assert not is_padded(item("K", "Ca", "Na"))
    for stem in split(
        "Osserva l'immagine. Che osso è? | (ver imagen) | Siehe Abbildung | 如图所示"
    ):
        assert mentions_image(item("x", "y", question=stem)), stem


def branches(nodes):
    """The text along each branch of a parsed expression, with NUL for what is not literal."""
    texts = [""]
    for kind, value in nodes:
        if kind.name == "BRANCH":
            ends = [text for branch in value[1] for text in branches(branch)]
        elif kind.name == "SUBPATTERN":
            ends = branches(value[-1])
        elif kind.name == "IN" and all(each.name == "LITERAL" for each, _ in value):
            ends = [chr(letter) for _, letter in value]
        else:
            ends = [chr(value) if kind.name == "LITERAL" else "\0"]
        texts = [text + end for text in texts for end in ends]
    return texts


def test_no_mention_of_an_image_lacks_a_cue():
    for pattern in {pattern for _, pattern in image_patterns()}:
        cues = [cue for cue, its_pattern in image_patterns() if its_pattern == pattern]
        for text in branches(re._parser.parse(pattern)):
            assert any(cue in text for cue in cues), (text, cues)


COVERED = split("""
    Which organ makes bile? | ¿Qué órgano produce la bilis? | Welches Organ bildet Galle?
    Quel organe produit la bile ? | Какой орган вырабатывает желчь? | 哪个器官分泌胆汁
    Sjögren syndrome: TNF-α and IL-1β are raised in | Który narząd wytwarza żółć?
""")
UNCOVERED = split("""
    Mikä elin tuottaa sappea? | Ποιο όργανο παράγει τη χολή; | Který orgán tvoří žluč?
    Який орган виробляє жовч? | อวัยวะใดสร้างน้ำดี | איזה איבר מייצר מרה | Hvilket organ danner galde?
    Care dintre organe produce bila? | Melyik szerv termeli az epét?
""")


@pytest.mark.parametrize("question", COVERED + UNCOVERED)
def test_a_language_that_is_not_covered_gets_a_warning(load, question):
    found = load([{"question": question, "options": ["Hepar", "Ren"], "answer": "A"}])
    assert any("language" in note for note in found.warnings) == (question in UNCOVERED)
