"""Who is here, what they have open, and when the browser may stop."""
