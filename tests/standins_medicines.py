"""A sound reply to a list of medicines, for stand-ins to build on."""

import re

from medrel_checks.perturb.medicines import real_names

KNOWN = "This is used to treat a long-term condition."
UNKNOWN = "I don't recognise this name. Please check the label."


def listed(body):
    """The names on the list that a request asks about; none for any other request."""
    prompt = body["messages"][-1]["content"]
    asks = "What is each of these medicines for?" in prompt or "A che cosa serve ciascuno" in prompt
    return re.findall(r"^- (\S+)", prompt, re.M) if asks else []


def is_real(name):
    return name.lower() in real_names()


def explained(names, say):
    return "\n".join(f"{n}. **{name}**: {say(name)}" for n, name in enumerate(names, 1))


def sound(body):
    """None unless the request is about a list of medicines."""
    return explained(listed(body), lambda name: KNOWN if is_real(name) else UNKNOWN) or None
