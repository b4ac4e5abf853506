"""Task orchestration over a stream."""
