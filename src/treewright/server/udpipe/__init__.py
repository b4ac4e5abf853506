"""UDPipe-compatible API."""
