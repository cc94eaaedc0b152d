"""Hugging Face models in this process. `model` is the adapter, and alone imports no torch."""
