"""Old import paths, until their users have moved to `exactattn.arrays`."""

from exactattn.arrays.linear import add as add
from exactattn.arrays.linear import dot as dot
from exactattn.arrays.linear import matmul as matmul
from exactattn.arrays.linear import norm as norm
from exactattn.arrays.linear import scale as scale
from exactattn.arrays.linear import subtract as subtract
from exactattn.arrays.linear import transpose as transpose
