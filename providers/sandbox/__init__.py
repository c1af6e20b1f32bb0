"""Confining a process."""
