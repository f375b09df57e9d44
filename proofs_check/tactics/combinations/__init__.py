"""Inequalities at any length: write the gap as a sum of small facts, each with an evident sign.

| Module | Job |
|---|---|
| `forms` | looking into normal forms, and substituting in them |
| `wording`, `pages` | writing forms in the user's terms, and collecting the steps of a proof |
| `facts` | a form with a known sign, and the expression that shows it |
| `samples` | values in floating point, which rule out most candidates before any algebra is done |
| `scenes` | the hypotheses, and the indices that stand for every place |
| `anatomy`, `structure` | the weights, vectors and signs of a goal, and the facts that come with them |
| `bounds` | numbers between which a vector lies |
| `guesses` | bounds on scores that the goal suggests, to be proved first |
| `templates` | small facts built from that structure |
| `library`, `instances` | standard lemmas with their proofs, and one of them at given arguments |
| `citations`, `user_lemmas` | matching the standard lemmas and the user's to a goal |
| `columns` | multiplying facts so that their terms cancel those of the goal |
| `programme` | choosing among the products by a linear programme, and solving it exactly |
| `reductions`, `lines`, `limits` | ways to replace a goal by easier ones |
| `search` | the order in which all this is tried |
"""
