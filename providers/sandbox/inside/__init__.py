"""The code that runs inside a sandbox, before its command. It imports nothing of ours but `kernel`."""
