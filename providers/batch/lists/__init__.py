"""Reading a list of URLs: finding them in a file, fetching each once, and resuming."""
