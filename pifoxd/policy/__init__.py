"""What an agent may reach and do: host rules, the proxy that holds the browser to them, named secrets."""
