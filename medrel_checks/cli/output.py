"""Writing a command's text to wherever standard output leads."""

import os
import shutil
import sys
from collections.abc import Iterable

from medrel_checks.report.document import Block
from medrel_checks.report.terminal import PIPED_WIDTH, rendered


def show(blocks: Iterable[Block]) -> None:
    live = sys.stdout.isatty()
    width = shutil.get_terminal_size().columns if live else PIPED_WIDTH
    print(rendered(blocks, width=width, colour=live and "NO_COLOR" not in os.environ))
