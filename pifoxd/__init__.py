"""The PiFox daemon."""
