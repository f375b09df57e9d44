"""Users' own NumPy and PyTorch code, run on symbols or on balls. Private, and trusted by `equivalent`."""
