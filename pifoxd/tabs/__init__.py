"""A session's tabs, and all that is done in one: load, look, aim, act, settle."""
