"""Users' files and terminals: bytes into text, documents and notebooks, safe writes, and safe printing."""
