"""Reading the web: pages as markdown, and search providers.

The daemon imports only the light modules. Those that need a parser run in `worker`.
"""
