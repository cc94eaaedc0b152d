"""The wiring of a checkout, and the place to plug in a model of your own."""

import pytest

# A bare `pytest` runs the project's own tests. With --model, it runs tests_behaviour/ instead.
collect_ignore = ["benchmarks", "fixtures", "reports"]


@pytest.fixture
def model(model):
    """What the checks ask: as written, the model that --model names.

    To check your whole product, return a function from a prompt to a reply:

        return lambda prompt: my_pipeline.answer(prompt)

    Any object with `async complete(request)` serves too, and may wrap `model`.
    """
    return model
