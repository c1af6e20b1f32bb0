"""Putting into plain elements and words what a page only draws: code, formulas, tabs and icons."""
