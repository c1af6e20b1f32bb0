"""Reading HTML. `reader.py` lists the stages."""
