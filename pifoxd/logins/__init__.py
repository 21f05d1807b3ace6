"""Logins: cookie files that people bring, and the profiles that hold them."""
