"""What may be sent where, and what may be shown. No I/O."""
