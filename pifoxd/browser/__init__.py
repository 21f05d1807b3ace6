"""The `Browser` interface, and its back ends: `driver` for our own server, `stock` for any other."""
