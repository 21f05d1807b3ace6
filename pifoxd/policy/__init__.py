"""What may be reached, typed and shown. No I/O."""
