"""The search for counterexamples. What it finds is confirmed exactly, so it need not be trusted."""
