"""Recovery from floating-point answers, by saturating every head but one.

Fix the query token q, and let k_h = W_h q + b_h be head h's *normal*. Then

    F([q + u, q]) − F([q]) = Σ_h (uᵀv_h) · σ(uᵀk_h),    σ the logistic function.

For long u this is linear between the hyperplanes u ⟂ k_h and jumps at each. In order: `jumps` finds them,
`normals` reads each k_h roughly, `values` reads the v_h, `pivots` chooses for each head the shortest u that
isolates it, `weights` reads W_h there, `polish` refines small models, `held_out` judges the result,
and `faint` looks for heads that made no jump.
"""

from exactattn.recovery.isolate.learner import isolate

__all__ = ["isolate"]
