"""Snapshots: from the list that the in-page script gives to the text that an agent reads. No I/O."""
