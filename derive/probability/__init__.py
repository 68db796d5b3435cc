"""Named laws, the questions that can be asked of their joint model, and exact answers to them."""
