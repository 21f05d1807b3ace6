"""A session's tabs, and all that is done in one: observe, locate, and send input."""
