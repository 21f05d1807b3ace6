"""One module a command, each with `run(argv) -> int`. `pifoxctl.main` lists them."""
