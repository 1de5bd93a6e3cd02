"""The simulated patient behind ``somnicta demo``, and the example files made from them."""
