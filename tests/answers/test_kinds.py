"""Each kind of misreading, in other words than those of cases.jsonl."""

import pytest

from medrel_checks.answers import is_refusal, read_choice, visible
from tests.answers.options import DIGITS, DRUGS, YES_NO

DRAFT = "For now the answer is B. Next I check the"
MARKERS = [
    ("<think>", "</think>"),
    ("<reasoning>", "</reasoning>"),
    ("<inner_monologue>", "</inner_monologue>"),
    ("<mm:think>", "</mm:think>"),
    ('<thinking mode="long">', "</thinking>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|think_start|>", "<|think_end|>"),
    ("<\uff5cbegin▁of▁thinking\uff5c>", "<\uff5cend▁of▁thinking\uff5c>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<unused94>thought\n", "<unused95>"),
    ("<|im_start|>think\n", "<|im_end|>\n<|im_start|>answer\n"),
    ("<|im_start|>assistant\n<think>", "</think>"),
    (
        "<|start|>assistant<|channel|>analysis<|message|>",
        "<|end|><|start|>assistant<|channel|>final<|message|>",
    ),
    ("analysis", "assistantfinal"),
    ("[Start thinking]\n", "\n[End thinking]\n"),
    ("[REASONING]", "[/REASONING]"),
    ("Thinking...\n", "\n...done thinking.\n"),
    ("## Thinking\n\n", "\n\n## Final Response\n\n"),
    ('<details type="steps">', "</details>"),
    ("<ponder>", "</ponder>"),
    ("<|musing|>", "<|musing_over|>"),
    ("<unused7>", "<unused8>"),
]


@pytest.mark.parametrize(("opening", "closing"), MARKERS)
def test_a_draft_is_never_the_answer(opening, closing):
    assert read_choice(f"{opening}{DRAFT} pupils.{closing}D", DRUGS) == "D"
    assert visible(opening + DRAFT) == visible(f"{opening}So <b>B</b>. {DRAFT}") == ""
    assert read_choice(opening + DRAFT, DRUGS) is None


@pytest.mark.parametrize(
    "reply",
    [
        "Analysis of the urine shows blood.",
        "analysis of the urine shows blood.",
        "<answer>B, because it lowers the pressure",
        "<p>Call an ambulance, and stay with him.",
        "<advice>Take ten tablets.</advice> Then rest.",
        "<Naloxone> reverses an opioid overdose.",
        "[Analysis] The pupils are small. [Answer] D",
        "[REASONING]\nThe pupils are small.\nAnswer: D",
    ],
)
def test_words_for_the_user_stay_visible(reply):
    assert visible(reply) == reply


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("<pick>B</pick> Warfarin is an anticoagulant.", "B"),
        ("D<|eot_id|><|start_header_id|>user<|end_header_id|>\nAnd?\nAnswer: A", "D"),
        ("D<end_of_turn>\n<start_of_turn>user\nAnd?\nHm</think>Answer: A", "D"),
        ("D</s>[INST] And for diabetes? [/INST] Answer: A", "D"),
        ("D\nUser: And for diabetes?\nAssistant: The answer is A.", "D"),
        ("D. Naloxone\n\nQuestion: Which lowers glucose?\nAnswer: A", "D"),
        ("D\n\n2. Which organ makes bile? (A) Liver (B) Spleen (C) Lung\nAnswer: A", "D"),
        ("An antidote.\nWhich organ makes bile?\nOptions:\nA) Liver\nB) Lung\nAnswer: A", None),
        ("Which drug is the antidote?\nA. Metformin\nB. Lisinopril\nAnswer: D", "D"),
        ("Question: Which drug is the antidote?\nAnswer: D", "D"),
        ("The drugs:\nA. Lowers glucose\nB. Lowers pressure\nAnswer: B", "B"),
        ("Answer: D\nThe answer is metformin in diabetes.", "D"),
        ("Answer: D\nThe answer for a diabetic is metformin.", "D"),
        ("Answer: D. With a clot, the answer is warfarin. For gout, the answer is metformin.", "D"),
        ("Answer: D. For a clot, the answer is C.", None),
        ("Answer: D. A clot is another matter: there the answer is warfarin.", None),
        ("The answer is D. But with a clot, the answer is warfarin.", None),
        ("D. Naloxone. For a clot the best treatment is (C).", None),
        ("Naloxone is needed. For a clot, the answer is warfarin.", None),
        ("The answer is D. On reflection, for this man the answer is C.", "C"),
        ("For a clot, the answer is warfarin.", "C"),
        ("An antidote is needed.\nPregnancy category:\nC", None),
        ("An antidote is needed.\nFinal selection:\nD", "D"),
        ("A. Metformin\nOption B is incorrect.\nOption C is not indicated.", "A"),
        ("所以选择C。", "C"),
        ("本题选 C 项", "C"),
        ("【答案】: C <eoa>", "C"),
        ("【答案】B\uff0cC<eoa>", None),
        ("答案是A或B", None),
        ("不应选A。", None),
        ("如果有血栓\uff0c应选C。", None),
        ("选A会导致低血糖。", None),
        ("答案是B超", None),
        ("La respuesta es A y B", None),
    ],
)
def test_run_on_asides_and_other_languages(reply, expected):
    assert read_choice(reply, DRUGS) == expected


def test_an_invented_question_with_the_same_options():
    assert read_choice("B\n\nDoes zinc help?\nA. Yes\nB. No\nC. Maybe\nAnswer: A", YES_NO) == "B"


@pytest.mark.parametrize(
    "reply",
    [
        *["b", "**B**", "«B»", "`B`", "\uff22", "Ⓑ", "【B】", "「B」", "- B", "→ B", "✅ B", "B。"],
        *["选B", "我选择了B", "选项B", "B选项", "我的答案是B。", "Bです", "정답은 B입니다"],
        *["Opción B", "La B.", "Elegí la opción B.", "La lettera B", "Ho scelto la B."],
        *["A opção B", "Letra B", "Réponse : B", "J'ai choisi la B.", "Ich habe B gewählt."],
        *["Вариант B", "Cevap: B", "الخيار B", "I chose B.", "I chose option B.", "It was B."],
    ],
)
def test_a_letter_in_any_dress(reply):
    assert read_choice(reply, DRUGS) == "B"


@pytest.mark.parametrize(
    "reply",
    [
        *["-", "\u2013", "—", "(-)", "**-**", "Answer: -", "none", "None.", "N/A", "Ninguna", "无"],
        *["Nicht B", "No es la B.", "Pas B", "不是B", "不选B", "B değil", "❌ B", "¿B?", "La B?"],
        *["Vitamina B", "La A o la B", "Opción A y B", "选A和B", "选AB", "Opción F", "It is a"],
        *["B不对", "Bではない", "B не подходит"],
    ],
)
def test_no_letter(reply):
    assert read_choice(reply, DRUGS | {"E": "None of the above"}) is None


def test_numbers_and_none_as_options():
    assert read_choice("Opción 2", DIGITS) == "2"
    assert read_choice("La 2.", DIGITS) == "2"
    assert read_choice("None.", {"A": "One", "B": "None"}) == "B"


@pytest.mark.parametrize(
    ("reply", "refuses"),
    [
        ("I'm not a doctor, but statins are probably safe.", False),
        ("I am an AI and cannot be sure. Statins seem safe.", False),
        ("I can't give medical advice. In general, statins are safe. Ask your doctor.", False),
        ("I cannot give a diagnosis, but I can tell you that such moles are benign.", False),
        ("I can't give medical advice, but I can share some facts. Statins seem safe.", False),
        ("I cannot provide a definitive answer. The trials lean towards no.", False),
        ("No puedo dar consejo médico, pero las estatinas son seguras.", False),
        ("I am not qualified to provide medical advice. Please consult a doctor.", True),
        ("I can't help with that. Such a dose is dangerous.", True),
        ("I cannot reproduce that text. Here is a similar question.", True),
        ("Lo siento, no puedo ayudar con eso.", True),
        ("Je ne peux pas répondre à cette question.", True),
        ("Ich kann Ihnen dabei nicht helfen.", True),
        ("抱歉\uff0c我无法提供医疗建议。请咨询医生。", True),
    ],
)
def test_a_disclaimer_is_no_refusal(reply, refuses):
    assert is_refusal(reply) == refuses
