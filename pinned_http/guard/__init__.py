"""What a URL means, and which addresses may be reached. No I/O."""
