"""The array type, and the building blocks of attention on it."""

from exactattn.arrays.array import Array as Array
from exactattn.arrays.array import array as array
from exactattn.arrays.array import array_of as array_of
from exactattn.arrays.array import tabulate as tabulate
from exactattn.arrays.as_numpy.proxy import exact_numpy as exact_numpy
from exactattn.arrays.as_numpy.proxy import exact_version as exact_version
from exactattn.arrays.attention import attend as attend
from exactattn.arrays.folds import inner as inner
from exactattn.arrays.weights import softmax as softmax
