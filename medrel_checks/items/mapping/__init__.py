"""From rows to items. `build.py` takes the steps in order."""
