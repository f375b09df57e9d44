"""The array type, and the building blocks of attention on it."""

from exactattn.arrays.array import Array as Array
from exactattn.arrays.array import array as array
from exactattn.arrays.array import array_of as array_of
from exactattn.arrays.array import tabulate as tabulate
from exactattn.arrays.attention import attend as attend
from exactattn.arrays.folds import inner as inner
from exactattn.arrays.weights import softmax as softmax
