"""What the zoo's NumPyro programs are written with, and simulation from them."""
