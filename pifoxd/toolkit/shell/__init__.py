"""Commands that the daemon holds for a session."""
