"""Certificates for their readers: as text, Markdown, LaTeX and HTML, and as proofs for Coq."""
