(* Finite sums over a list. *)
From Coq Require Import Lra.
Require Import Definitions.

Section Sums.
Context {I : Type}.
Implicit Types (l : list I) (f g : I -> R).

Lemma sum_ext l f g : (forall i, In i l -> f i = g i) -> sum l f = sum l g.
Proof. induction l; simpl; intro E; f_equal; auto. Qed.

Lemma sum_zero l f : (forall i, In i l -> f i = 0) -> sum l f = 0.
Proof. induction l; simpl; intro E; [easy|]. rewrite E, IHl; auto. ring. Qed.

Lemma sum_plus l f g : sum l (fun i => f i + g i) = sum l f + sum l g.
Proof. induction l; simpl; lra. Qed.

Lemma sum_scale l c f : sum l (fun i => c * f i) = c * sum l f.
Proof. induction l; simpl; lra. Qed.

Lemma sum_app l l' f : sum (l ++ l') f = sum l f + sum l' f.
Proof. induction l; simpl; lra. Qed.

Lemma sum_repeat i n f : sum (repeat i n) f = INR n * f i.
Proof. induction n; rewrite ?S_INR; simpl; lra. Qed.

Lemma sum_permutation l l' f : Permutation l l' -> sum l f = sum l' f.
Proof. induction 1; simpl; lra. Qed.

Lemma dot_map l f g : dot (map f l) (map g l) = sum l (fun i => f i * g i).
Proof. induction l; simpl; lra. Qed.
End Sums.

Lemma sum_map {I J} (l : list I) (g : I -> J) f : sum (map g l) f = sum l (fun i => f (g i)).
Proof. induction l; simpl; lra. Qed.

Lemma sum_swap {I J} (l : list I) (m : list J) f :
  sum l (fun i => sum m (f i)) = sum m (fun j => sum l (fun i => f i j)).
Proof.
  induction l as [|i l IH]; simpl.
  - now rewrite sum_zero.
  - now rewrite sum_plus, IH.
Qed.
