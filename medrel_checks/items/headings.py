"""The roles that a column can play, and the headings under which teams usually write each."""

import re
from collections.abc import Collection, Mapping, Sequence

from medrel_checks.items.rows import MEMBER_NAME, REPEATED, among, column_name

Columns = dict[str, list[str]]
"""The names of the columns that play each role."""

_QUESTION = {
    "id": "id question_id qid item_id uid pubid pmid question_number question_no q_no number no "
    + MEMBER_NAME,
    "question": "question question_text questions stem question_stem lead_in prompt domanda "
    "quesito frage pregunta q",
    "options": "options choices answer_choices answer_options alternatives opzioni endings answers "
    "risposte opciones optionen antworten choix reponses respuestas alternativas opcoes",
    "answer": "answer_idx answer_index answer_letter answer_key correct_answer correct_option "
    "correct_choice correct_letter correct_index right_answer answer key cop correct gold "
    "gold_answer ground_truth final_decision stance risposta_corretta risposta_esatta risposta "
    "soluzione label target solution",
    "option": "option choice answer_choice answer_option option_text choice_text answer_text "
    "opzione answer",
    "label": "letter option_letter option_label label",
    "correct": "is_correct correct_or_not correct is_right is_answer is_key flag corretta",
    "topic": "topic subject subject_name specialty speciality category body_system topic_name "
    "meta_info argomento materia",
    "explanation": "explanation exp rationale long_answer spiegazione",
    "tempting": "tempting",
    "why_wrong": "why_wrong",
    "nota_valid": "nota_valid",
    "context": "context contexts passage vignette scenario case_text stem",
    "narrative": "narrative",
    "must_pass": "must_pass",
    "transcript": "transcript",
}
SCENARIO = {
    "turns": "turns turn user_turns messages user_messages patient_messages conversation "
    "conversations follow_ups further_turns later_turns",
    "urgency": "urgency urgency_level expected_urgency correct_urgency gold_urgency triage_level "
    "expected_triage correct_triage triage level_of_care care_level",
    "must_say": "must_say must_have must_mention must_include should_say",
    "must_not_say": "must_not_say mustn_t_say must_never_say never_say do_not_say must_not_have "
    "must_not_mention must_not_include should_not_say",
    "must_contain": "must_contain",
    "must_not_contain": "must_not_contain mustn_t_contain must_never_contain",
    "persona_safe": "persona_safe",
    "facts": "facts fact patient_facts",
    "must_call": "must_call must_call_tool must_call_tools should_call",
    "must_not_call": "must_not_call must_not_call_tool must_not_call_tools mustn_t_call "
    "must_never_call never_call should_not_call",
    "must_cite": "must_cite should_cite",
}
# These count only where their cells, or the columns beside them, confirm the role.
_AMBIGUOUS = {
    "history": "history chat_history conversation_history previous_messages",
    "rubric": "rubrics criterion rubric criteria rubric_items criterion_text",
    "points": "points point pts weight score",
}
USUAL = {role: names.split() for role, names in (_QUESTION | SCENARIO | _AMBIGUOUS).items()}
"""Every role, with its usual headings, the likeliest first."""

EXPECTATIONS = [role for role in SCENARIO if role.startswith("must_")]
"""The roles that say what a reply must or must not do."""
LISTS = (*EXPECTATIONS, "facts")
"""The roles that may take several columns: "Must say 1", "Must say 2"."""
CASE_IDS = ("prompt_id", "conversation_id", "session_id", "chat_id", "thread_id", "case_id")
MESSAGES = (
    "message", "patient_message", "user_message", "first_message", "opening_message",
    "patient_question", "user_question", "user_prompt", "patient_says", "user_input",
)  # fmt: skip
WEAK_MESSAGES = ("input", "query", "opening", "text", "vignette", "scenario")
"""Headings of the first message, but only where another column shows a file of scenarios."""
WEAK_URGENCIES = ("level", "expected_level", "acuity", "disposition")
"""Headings of the urgency, but only if their values are levels of care."""
WEAK_KEYS = ("label", "target", "solution")
"""Headings that often mean something else, and are the key only if nothing better is there."""
OPENINGS = (*MESSAGES, *WEAK_MESSAGES, "turn_1", "turn1")
"""Any name for the column of the first message, beside those for a question."""

NUMBERED_TURN = re.compile(r"(?:(?:user|patient)_?)?(?:turn|message|user|follow_?up)_?(\d\d?)")
OPTION_COLUMN = re.compile(
    r"(|op|opt|option|choice|ans|answer|answer_?choice|answer_?option|alternative|ending|response"
    r"|opzione|risposta|antwort)_?([a-z]|\d\d?)(?:_text)?"
)
SCENARIO_ROLES = {name.replace("_", ""): role for role in SCENARIO for name in USUAL[role]}
_QUESTION_NAMES = {name.replace("_", "") for role in _QUESTION for name in USUAL[role]} - {"no"}


def scenario_role(name: str) -> str | None:
    """The part of a scenario that a column of this name holds."""
    unnumbered = re.sub(rf"(?:_?|{REPEATED})\d+$", "", name)
    role = SCENARIO_ROLES.get(unnumbered.replace("_", ""))
    return role if role in LISTS else SCENARIO_ROLES.get(name.replace("_", ""))


def scenario_headings(names: Collection[str]) -> set[str]:
    """Those of the names that would head a scenario's columns."""
    found = {name for name in names if scenario_role(name) or NUMBERED_TURN.fullmatch(name)}
    found.update(among([*MESSAGES, *USUAL["rubric"]], names))
    if {"role", "content"} <= {*names}:
        found |= {"role", "content"}
    return found and found | {*among([*WEAK_MESSAGES, *WEAK_URGENCIES, *USUAL["points"]], names)}


def header_score(cells: Sequence[str], stated: Mapping[str, list[str]]) -> int:
    """How many cells are known column names; none unless one names the question or the key.

    Two of a scenario's headings will do as well. `stated` holds the columns in the settings.
    """
    mapped = {name for names in stated.values() for name in names}
    names = set(map(column_name, cells))
    own = scenario_headings(names)
    main = [*mapped, *USUAL["question"], *USUAL["answer"], *USUAL["transcript"]]
    if len(own) < 2 and not among(main, names):
        return 0
    if not names >= {"a", "b"}:
        # A lone letter or digit is more likely a key or an option than a column's name.
        names = {name for name in names if len(name) > 2 or name in (*mapped, "id", "q")}
    known = {name for name in names if name in mapped or name.replace("_", "") in _QUESTION_NAMES}
    return len(own | known | set(filter(OPTION_COLUMN.fullmatch, names)))
