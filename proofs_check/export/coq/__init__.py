"""Certificates as theorems that Coq checks. Nothing here is trusted but the wording of each claim."""
