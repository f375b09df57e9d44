"""Old import paths, until their users have moved to `exactattn.arrays`."""

from exactattn.arrays.derivatives import derivative as derivative
