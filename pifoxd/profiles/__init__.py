"""Profiles on disk, and the cookie files that sign them in."""
