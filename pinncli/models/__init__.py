"""Jets, and the architectures written on them."""
