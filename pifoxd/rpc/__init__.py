"""The socket: who may connect, JSON-RPC, and the methods."""
