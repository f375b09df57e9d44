"""The normalized entropy of attention, and how a worked solution changes it in a language model.

`exactattn.parity` exports the measures, and `exactattn entropy` runs the study.
"""
