"""`python -m console` is the `qpi` command."""

from console.cli.app import main

main()
