"""Telling a page's main content from what stands around it: features, a learned model, and rules."""
