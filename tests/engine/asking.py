"""Short ways to drive an engine from a test."""

import asyncio

from medrel_checks.engine import Allowance, Engine
from medrel_checks.models import Message, ModelSettings, Request, resolve


def question(text, max_tokens=8, **fields):
    return Request((Message("user", str(text)),), max_tokens, **fields)


def echo(body):
    return body["messages"][-1]["content"]


def spec_for(url=None, name="m", **settings):
    return resolve(name, {name: ModelSettings(**settings)}, url)


def drive(store, scenario, *, worker="main", offline=False, **limits):
    """Run `scenario(engine)` on a new engine, and close the engine."""

    async def main():
        engine = Engine(store, Allowance(**limits), worker=worker, offline=offline)
        try:
            return await asyncio.wait_for(scenario(engine), 60)
        finally:
            await engine.aclose()

    return asyncio.run(main())


def ask_all(store, spec, texts, *, model=None, optional=False, **options):
    """Each question's reply text, or its exception."""

    async def scenario(engine):
        asks = [engine.ask(spec, question(text), model=model, optional=optional) for text in texts]
        results = await asyncio.gather(*asks, return_exceptions=True)
        return [r if isinstance(r, BaseException) else r.reply.text for r in results]

    return drive(store, scenario, **options)


def failures(results):
    return [str(result) for result in results if not isinstance(result, str)]


async def until(condition):
    while not condition():
        await asyncio.sleep(0.002)
