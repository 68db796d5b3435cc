"""The value of each construct, as a SymPy expression. Others begin at `products.evaluate`."""
