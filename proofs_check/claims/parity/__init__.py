"""Claims about parity with and without chain of thought, after Wen, Zhang, Lin and Zhang."""
