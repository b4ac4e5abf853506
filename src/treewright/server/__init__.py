"""HTTP server: the JSON API, the UDPipe-compatible API and the workbench."""
