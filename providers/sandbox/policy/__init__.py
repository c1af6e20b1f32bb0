"""What a command may see, write and reach, as plain data. No I/O."""
