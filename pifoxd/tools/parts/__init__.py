"""The tools of the toolkit, a module for each part. One is imported when a client that has it on first asks."""
