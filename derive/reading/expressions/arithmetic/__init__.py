"""Numbers, sums of products, scripts and dots: what all the other constructs build on. They may use any module."""
