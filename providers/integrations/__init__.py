"""Other programs behind the same guard. Each folder is an extra, and none has any guard logic of its own."""
