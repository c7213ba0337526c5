"""dbt: property files, a project folder or a manifest."""
