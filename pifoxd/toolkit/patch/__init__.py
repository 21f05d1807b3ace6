"""Patches in the format of `apply_patch`."""
