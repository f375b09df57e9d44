"""The parts of the search for points over the reals. Floats only propose; nothing here gives a verdict."""
