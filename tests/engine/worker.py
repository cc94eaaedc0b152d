"""A worker process: for each JSON line of orders, asks and prints the outcome."""

import json
import sys

from medrel_checks.engine import Store
from tests.engine.asking import ask_all, spec_for

if __name__ == "__main__":
    for line in sys.stdin:
        orders = json.loads(line)
        spec = spec_for(orders.pop("url"), input_price=0, output_price=1e6)
        with Store(orders.pop("path")) as store:
            results = ask_all(store, spec, orders.pop("texts"), worker=sys.argv[1], **orders)
        outcome = {"results": [*map(str, results)], "aiohttp": "aiohttp" in sys.modules}
        print(json.dumps(outcome), flush=True)
