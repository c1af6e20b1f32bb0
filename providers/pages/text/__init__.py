"""Reading what is text already."""
