"""How a request reaches a provider: one file for each kind of API. They load on use."""
