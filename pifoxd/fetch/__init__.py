"""Fetching and searching.

The daemon imports only the light modules. Those that need a parser run in `worker`.
"""
