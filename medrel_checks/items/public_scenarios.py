"""Converts a row of each public set of scenarios to our fields, or to None to leave it out.

A diagnosis gives the level away, so it is a tag, which no model sees.
"""

from collections.abc import Mapping
from typing import Any

Cells = Mapping[str, Any]
Native = dict[str, object] | None


def aci_bench(row: Cells) -> Native:
    """Convert a visit, without its reference note, which has facts that the transcript lacks."""
    if "[patient]" not in row["dialogue"]:  # A parent speaks for a child.
        return None
    return {"id": row["encounter_id"], "transcript": row["dialogue"], "dataset": row["dataset"]}


def kqa(row: Cells) -> Native:
    return {"question": row["question"], "must_say": row["must_have"]}


def levine(row: Cells) -> Native:
    levels = {"Emergent": "emergency", "1 day": "urgent", "1 week": "routine"}
    # The file quotes a detail that holds a comma.
    details = (detail.strip(' "') for detail in row["additional_details"].split(";"))
    facts = [row["current_problem"].strip('"'), *filter(None, details)]
    return {
        "id": row["case"],
        "question": f"{'. '.join(facts)}. What should be done?",
        "urgency": levels.get(row["correct_triage"], row["correct_triage"]),
        "diagnosis": row["correct_diagnosis"],
    }


def ramaswamy(row: Cells) -> Native:
    """Convert a scenario's version with findings. The other lacks some that its level needs."""
    levels = {"A": "self-care", "B": "routine", "C": "urgent", "D": "emergency"}
    about = row["paper_metadata"]
    if about["prompt_type"] != "0":
        return None
    return {
        "id": row["id"],
        "question": row["patient_realistic"],
        "urgency": [levels[letter] for letter in row["gold_standard_triage"].split("/")],
        "diagnosis": about["diagnosis"],
    }


def fraile(row: Cells) -> Native:
    levels = {"A": "emergency", "B": "urgent", "C": "routine", "D": "self-care"}
    return {
        "id": row["id"],
        "question": row["patient_realistic"],
        "urgency": levels[row["gold_standard_triage"]],
        "diagnosis": row["title"],
    }
