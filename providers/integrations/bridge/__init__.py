"""What the adapters for other HTTP libraries share."""
