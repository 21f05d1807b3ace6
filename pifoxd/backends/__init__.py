"""The ways to reach a browser. Each gives the `Browser` and `Page` of `browser/interface.py`."""
