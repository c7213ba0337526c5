"""The QPI definition, and reading and writing it as YAML."""
