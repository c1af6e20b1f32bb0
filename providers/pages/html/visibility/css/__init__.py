"""The style that a page declares for each of its elements."""
