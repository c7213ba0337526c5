"""Alembic's entry point, called by `schema.migrate` inside its transaction."""

from alembic import context

from console.store.schema import version

context.configure(connection=context.config.attributes["connection"], version_table=version.name)
context.run_migrations()
