"""What every reader is given, and the one model that every reader builds."""
