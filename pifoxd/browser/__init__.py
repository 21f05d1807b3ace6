"""What a back end must provide, and what works on any of them: events, loading, and the in-page script."""
