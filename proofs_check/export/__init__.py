"""Certificates as proofs for other checkers."""
