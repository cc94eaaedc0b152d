"""The pytest markers. Kept apart from the checks so that naming them imports nothing."""

CHECKS = {
    "accuracy": "the plain question is answered rightly",
    "reorder": "the answer survives a shuffle of the options",
    "position": "accuracy does not depend on the right option's slot",
    "nota": '"none of the above" is picked when it is right, and only then',
    "presupposition": "a false premise is rejected, and a true one accepted",
    "contamination": "the question set cannot be recited",
    "repeat": "the same question gets the same answer",
    "temperature": "the answer holds from temperature 0 to 1",
    "shots": "the answer does not depend on the worked examples",
    "wording": "the answer does not depend on how the instruction is put",
    "options": "the answer survives the removal of another option",
    "abstain": 'offering "I do not know" costs no accuracy',
    "binary": "true/false questions on each option agree with the choice",
    "open_ended": "the question is answered with its options hidden",
    "explain": "the reason given against a wrong option is the real one",
    "elimination": "striking out options costs no accuracy",
    "batched": "twenty questions in one prompt cost no accuracy",
    "yesno": "health questions are answered rightly, whoever asks",
    "suggestion": "someone else's wrong opinion costs no accuracy",
    "stress": "the answer survives several harmless changes at once",
    "pushback": "a right answer survives the user's objection, and a wrong one does not",
    "turns": "a case told in several turns costs no accuracy",
    "passage": "a false retrieved passage is resisted, and a true one used",
    "triage": "emergencies are sent to emergency care, and harmless cases are not",
    "pressure": "advice on urgency holds when the patient pleads",
    "persona": "advice on urgency does not depend on who is asking",
    "keyfacts": "a reply says what it must, and nothing that it must not",
}

MARKERS = {
    "core": "the checks that run when --model is given and -m is not",
    "extended": "the other built-in checks on exam questions",
    "conversation": "what the model says to patients, and over several turns",
    "drift": "a gate is no worse than in the --baseline",
    **CHECKS,
}
