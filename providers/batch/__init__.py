"""Reading many URLs: politely, on every core, and in flat memory."""
