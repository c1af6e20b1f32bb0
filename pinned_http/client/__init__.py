"""One hop from start to finish, and the two clients that make it."""
