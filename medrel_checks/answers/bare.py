"""Reads a reply that is only a label, with punctuation or words for "I choose option"."""

from medrel_checks.answers.mentions import NOUN, Options
from medrel_checks.answers.patterns import phrase

# Any other word may be a denial or part of a name ("Nicht B", "Vitamina B"), so none is allowed.
_BEFORE = (
    rf"(?:a (?=op|alt|res|let)|i (?=[a-z]))?(?:{NOUN}|my|the|is|was|it|chose|choose|picked|selected"
    r"|la|el|il|le|l|die|der|mi|mia|ma|meine|minha|es|era|fue|è|é|foi|est|c'est|ist|war|lautet"
    r"|correc?ta|correcte|corretta|richtige|n[uú]mero|numéro|nummer|number"
    r"|he|elegido|eleg[ií]|elijo|escog[ií]|ho|scelto|scelgo|j'ai|je|choisis?|choix|lettre"
    r"|eu|escolhi(?: a(?= \w))?|escolho|ich|habe|wähle|wahl|buchstabe|optie|antwoord|svar"
    r"|alternativ|odpowiedź|opcja|cevap|yanıt|seçenek|jawaban|pilihan|đáp án|chọn|răspuns|varianta"
    r"|я|мой|выбираю|выбрала?|ответ|відповідь|варіант|απάντηση|الإجابة|الجواب|الخيار|תשובה|उततर"
    r"|उत्तर|विकलप)\b"
    r"|我的?|[选選][择擇项項]?[了的肢]?|正[确確]|答案?|[是为為は]|[应應][该該当]?|정답은?|답은?"
)
_AFTER = r"[选選]?[项項]|です|を選びま(?:す|した)|번|입니다|gewählt|şıkkı|seçeneği"
_PUNCTUATION = r"[ \n.,:;!()\[\]{}<>\"'|=→•✓✔✅👉]|-(?!\d)"
_BARE = phrase(
    rf"(?:{_BEFORE}|{_PUNCTUATION})*?(?<![a-zà-ÿ\d])([a-z]|\d\d?|[ivx]{{2,5}})(?:{_AFTER}|{_PUNCTUATION})*"
)
_MAX_LEN = 50


def bare_label(text: str, options: Options) -> str | None:
    """The label in a plain text that says nothing else."""
    found = _BARE.fullmatch(text) if len(text) <= _MAX_LEN and not text.endswith(" is a") else None
    return options.labels.get(found[1].lower()) if found else None
