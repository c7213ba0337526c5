"""The kinds of rule. `rules.registry` lists them."""
