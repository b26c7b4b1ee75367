"""The `derive` command: one module for each subcommand, listed in `app`."""
