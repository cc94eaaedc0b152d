"""The bundled checks. As a package, its files cannot clash with a project's of the same name."""
