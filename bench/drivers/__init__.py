"""Time per query through each client in docs/examples; see docs/clients.md."""
