"""Has the real tools write `logs/` again, on starter questions and against a loopback server.

    python -m tests.imports.record [PATH/TO/lm_eval] [PATH/TO/inspect]

The logs here are those of lm-eval 0.4.13 (`lm-eval[api]`) and inspect-ai 0.3.298 (with `openai`),
each in an environment of its own. Only local paths and tracebacks are taken out.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from aiohttp import web

from medrel_checks.items import load_items
from tests import server as loopback

LOGS = Path(__file__).with_name("logs")
STARTER, YES_NO = load_items("starter").items, load_items("starter-yesno").items
ASKED, SHOTS = STARTER[:4], STARTER[4:6]
ABSTRACTS = [
    {"id": i.id, "question": i.question, "context": i.narrative.replace(". ", ".\n\n")}
    | {"options": ["yes", "no", "maybe"], "answer": "AB"[i.answer]}
    for i in YES_NO[:4]
]


def chosen(item):
    """The stand-in is wrong on the second question of each set."""
    return item.wrong[0] if item in (STARTER[1], YES_NO[1]) else item.answer


def pick(prompt):
    """The last question of a prompt, the text of the stand-in's choice, and its letter if any."""
    item = max((*STARTER[:6], *YES_NO[:4]), key=lambda item: prompt.rfind(item.question))
    text = item.options[chosen(item)]
    shown = re.search(rf"([A-D])[.)] {re.escape(text)}", prompt[prompt.rfind(item.question) :])
    return item, text, shown and shown[1]


def chat(body):
    prompt = body["messages"][-1]["content"]
    item, text, letter = pick(prompt)
    if "ANSWER: $LETTER" not in prompt:
        return f"The findings fit one option. The answer is ({letter})." if letter else text
    if item is ASKED[2]:
        return f"I would choose {letter}) {text}."  # Inspect cannot read this.
    return "The findings fit one option.\n\n" * ("step by step" in prompt) + f"ANSWER: {letter}"


class Server(loopback.Server):
    """Adds vLLM's routes for log-likelihoods. A token is a character."""

    async def handle(self, request):
        if request.path == "/tokenizer_info":
            return web.json_response({"eos_token": "\0"})
        if request.path not in ("/tokenize", "/v1/completions"):
            return await super().handle(request)
        prompt = (await request.json())["prompt"]
        if request.path == "/tokenize":
            return web.json_response({"tokens": list(map(ord, prompt))})
        whole = "".join(map(chr, prompt[0] if isinstance(prompt[0], list) else prompt))
        context, _, ending = whole.rpartition("Answer: ")
        _, text, letter = pick(context)
        logprobs = [0.0] * (len(whole) + 1)
        logprobs[-2] = -0.5 if ending in (letter, text, text.lower()) else -4.0
        scored = {"token_logprobs": logprobs, "top_logprobs": [{"": 0.0}] * len(logprobs)}
        return web.json_response({"choices": [{"index": 0, "logprobs": scored}]})


def medqa(item):
    endings = {f"ending{n}": option for n, option in enumerate(item.options)}
    return {"id": item.id, "sent1": item.question, "sent2": "", **endings, "label": item.answer}


def medmcqa(item):
    options = dict(zip(("opa", "opb", "opc", "opd"), item.options, strict=True))
    return {"question": item.question, **options, "cop": item.answer, "exp": item.explanation}


def mmlu(item):
    return {"question": item.question, "choices": item.options, "answer": item.answer}


def pubmedqa(row):
    decision = row["options"]["AB".index(row["answer"])]
    passages = row["context"].split("\n\n")
    return {"QUESTION": row["question"], "CONTEXTS": passages, "final_decision": decision}


# Each is the tool's own task, with our questions as its data.
LM_EVAL = {
    "medqa": ("medqa/medqa.yaml", medqa),
    "medmcqa": ("medmcqa/medmcqa.yaml", medmcqa),
    "mmlu": ("mmlu/default/_default_template_yaml", mmlu),
    "cloze": ("mmlu/continuation/_continuation_template_yaml", mmlu),
    "pubmedqa": ("pubmedqa/pubmedqa.yaml", pubmedqa),
    "generative": ("mmlu/generative/_default_template_yaml", mmlu),
    "cot": ("mmlu/flan_cot_zeroshot/_mmlu_flan_cot_zeroshot_template_yaml", mmlu),
}

INSPECT = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import answer, choice, includes
from inspect_ai.solver import generate, multiple_choice

@task
def starter(cot=False, shuffle=False, in_solver=False):
    data = json_dataset("inspect.jsonl", shuffle=shuffle, seed=1, shuffle_choices=shuffle and 2)
    solver = multiple_choice(cot=cot, **({"shuffle": True} if in_solver else {}))
    return Task(dataset=data, solver=solver, scorer=choice())

@task
def written_out():
    data = json_dataset("written-out.jsonl")
    return Task(dataset=data, solver=generate(), scorer=[answer("letter"), includes()])
"""

# Errors name the folders of whoever records. Inspect's own Python can write zstd in a zip.
SCRUB = r"""
import pathlib, re, sys, zipfile, zipfile_zstd
def scrubbed(data):
    data = re.sub(rb'("traceback(?:_ansi)?": ?")(?:[^"\\]|\\.)+', rb"\1", data)
    return data.replace(sys.prefix.encode(), b".").replace(sys.base_prefix.encode(), b".")
for path in pathlib.Path("logs/inspect").glob("*.eval"):
    with zipfile.ZipFile(path) as log:
        members = [(member, log.read(member)) for member in log.infolist()]
    if any(scrubbed(data) != data for _, data in members):
        with zipfile.ZipFile(path, "w") as log:
            for member, data in members:
                log.writestr(member, scrubbed(data))
"""


def write_lines(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))


def record_lm_eval(command, server):
    (tasks,) = Path(command).parents[1].glob("lib/*/site-packages/lm_eval/tasks")
    shutil.copytree(tasks, "theirs", ignore=lambda at, names: _unused(at, names, tasks))
    Path("tasks").mkdir()
    for name, (template, shape) in LM_EVAL.items():
        asked = ABSTRACTS if shape is pubmedqa else [*reversed(ASKED), STARTER[6]]
        write_lines(f"{name}.jsonl", map(shape, asked))
        write_lines(f"{name}-shots.jsonl", map(shape, ABSTRACTS if shape is pubmedqa else SHOTS))
        files = {"test": f"{name}.jsonl", "dev": f"{name}-shots.jsonl"}
        task = {"include": f"../theirs/{template}", "task": f"starter_{name}"}
        task |= {"dataset_path": "json", "dataset_name": None}
        task |= {"dataset_kwargs": {"data_files": files}, "test_split": "test"}
        task |= {"training_split": None, "validation_split": None, "fewshot_split": "dev"}
        Path(f"tasks/{name}.yaml").write_text(json.dumps(task))

    def run(folder, names, kind, arguments, *more):
        names = ",".join(f"starter_{name}" for name in names)
        options = ["--tasks", names, "--include_path", "tasks", "--limit", "4", "--log_samples"]
        model = ["--model", kind, "--model_args", f"model=acme/stand-in,{arguments}"]
        subprocess.run([command, *model, *options, "-o", f"logs/{folder}", *more], check=True)

    scoring = f"base_url={server.url}/completions,tokenizer_backend=remote"
    run("likelihood", list(LM_EVAL)[:5], "local-completions", scoring)
    chatting = ("local-chat-completions", f"base_url={server.url}/chat/completions")
    run("chat", ["generative", "cot"], *chatting, "--apply_chat_template", "--num_fewshot", "2")


def _unused(folder, names, tasks):
    return set(names) - {"medqa", "medmcqa", "mmlu", "pubmedqa"} if Path(folder) == tasks else ()


def record_inspect(command, server):
    rows = [{"input": i.question, "choices": i.options, "target": "ABCD"[i.answer]} for i in ASKED]
    write_lines("inspect.jsonl", rows)
    for row in rows:
        options = zip("ABCD", reversed(row.pop("choices")), strict=True)
        listed = "".join(f"({letter}) {option}\n" for letter, option in options)
        row["input"] = f"Question: {row['input']}\n{listed}End with 'ANSWER: $LETTER'."
        row["target"] = "DCBA"["ABCD".index(row["target"])]
    write_lines("written-out.jsonl", rows)
    Path("task.py").write_text(INSPECT)

    def start(*more, task="starter"):
        model = ["--model", "openai-api/acme/stand-in", "--model-base-url", server.url]
        quiet = ["--display", "none", "--max-retries", "0", "--log-dir", "written"]
        return subprocess.Popen([command, "eval", f"task.py@{task}", *model, *quiet, *more])

    def keep(name, process):
        process.wait()
        (log,) = Path("written").glob(f"*{Path(name).suffix}")
        Path("logs/inspect").mkdir(parents=True, exist_ok=True)
        log.rename(f"logs/inspect/{name}")

    keep("plain.json", start("--log-format", "json"))
    keep("cot-epochs.eval", start("-T", "cot=true", "-T", "shuffle=true", "--epochs", "2"))
    keep("solver-shuffle.eval", start("-T", "in_solver=true"))
    keep("written-out.eval", start(task="written_out"))

    def is_last(body):
        return ASKED[-1].question in body["messages"][-1]["content"]

    server.fault = lambda _, body: "400" if is_last(body) else None
    keep("errors.eval", start("--no-fail-on-error"))

    def cancel(_, body):
        if is_last(body):
            process.send_signal(signal.SIGINT)
            threading.Event().wait(3)

    server.fault = cancel
    process = start("--max-samples", "1")
    keep("cancelled.eval", process)
    subprocess.run([Path(command).with_name("python"), "-c", SCRUB], check=True)


def main(*commands):
    # A shell's background job ignores SIGINT, and so would Inspect, which is to be cancelled.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    loopback.Server = Server
    with tempfile.TemporaryDirectory() as scratch, loopback.serve(chat) as server:
        os.chdir(scratch)
        os.environ.pop("PYTHONPATH", None)
        os.environ |= dict.fromkeys(("HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"), "1")
        os.environ |= dict.fromkeys(("HF_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), scratch)
        os.environ |= dict.fromkeys(("OPENAI_API_KEY", "ACME_API_KEY"), "made-up")
        os.environ |= dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "made-up")
        for command in sorted(commands, key=lambda command: command.endswith("inspect")):
            (record_inspect if command.endswith("inspect") else record_lm_eval)(command, server)
        write_lines("logs/abstracts.jsonl", ABSTRACTS)
        for path in Path("logs").rglob("*.json"):
            path.write_text(path.read_text().replace(scratch, "."))
        for written in Path("logs").iterdir():
            shutil.rmtree(LOGS / written.name, ignore_errors=True)
        shutil.copytree("logs", LOGS, dirs_exist_ok=True)


if __name__ == "__main__":
    main(*map(os.path.abspath, sys.argv[1:]))
