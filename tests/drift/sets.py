"""Question files for tests that edit a set between runs."""

import json


def write_set(project, items, name="set.jsonl"):
    rows = (
        {"id": n, "question": i.question, "options": i.options, "answer": "ABCD"[i.answer]}
        for n, i in enumerate(items)
    )
    project.write(name, "\n".join(map(json.dumps, rows)))
    return name
