"""The subcommands of `locans train` and `locans fit`."""
