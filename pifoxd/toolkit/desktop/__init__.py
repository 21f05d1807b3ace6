"""Desktop applications, through AT-SPI and X11."""
