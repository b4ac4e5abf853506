"""One module for each subcommand. `cli.application` registers them."""
