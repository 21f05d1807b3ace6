"""The back end for a Chromium that PiFox has not started. It is the driver, behind a filter on the protocol."""
