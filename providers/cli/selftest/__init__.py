"""What `selftest` tries: the shipped recordings, and each job that starts another process."""
