"""The browser server's life: set-up, start, adoption and stop."""
