"""Reading office documents and books."""
