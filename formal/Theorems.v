(* The theorems, numbered as in Kim, Kim and Guo (arXiv 2608.03294, v2).
   Their statements use only Definitions.v, Schedule.v and Coq's standard library.
   Coq checks the files in proofs/, so a reader need not open them. *)
From Coq Require Import Lra Lia.
Require Import Definitions Schedule.
Require ExampleModel Identifiability Response Poles Counting Recovery Directions.

(* The model on the manual's first page. In base b, every W is multiplied by k = ln b. *)
Definition example (k : R) : list head :=
  [Head (map (scale k) [[1; 0]; [2; -1]]) [1; 2]; Head (map (scale k) [[0; 1]; [-1; 1]]) [3; -1]].

(* The definitions give the values that the library gives. *)
Theorem check_values :
  let X := [[1; 0]; [0; 1]; [1; 1]] in
  Rabs (attention (example 1) X - 4.32040691490937104101051332738) <= 1e-29
  /\ attention (example (ln 2)) X = 81 / 20.
Proof. exact (conj ExampleModel.value_in_base_e ExampleModel.value_in_base_2). Qed.

(* Two models, with any numbers of heads, that agree on three tokens have the same canonical form. *)
Theorem proposition_3_1 : forall d M M', model d M -> model d M' ->
  (forall X, shape 3 d X -> attention M X = attention M' X) ->
  forall A i, canonical M A i = canonical M' A i.
Proof. exact Identifiability.identifiable. Qed.

Theorem two_tokens_do_not_suffice :
  let M := [Head [[1]] [1]; Head [[-1]] [1]] in
  let M' := [Head [[0]] [2]] in
  model 1 M /\ model 1 M'
  /\ (forall X, shape 2 1 X -> attention M X = attention M' X)
  /\ canonical M [[0]] 0 <> canonical M' [[0]] 0.
Proof. exact Identifiability.two_tokens_tie. Qed.

(* F([q + t·u, q × m]) - F([q]) = Σ c_h r_h / (m + r_h). The divisors are positive, as r_h is. *)
Theorem lemma_4_1 : forall d M u q t m, model d M -> length u = d -> length q = d -> (1 <= m)%nat ->
  attention M (add q (scale t u) :: repeat q m) - attention M [q]
  = sum M (fun h => let c := t * value h u in let r := exp (t * logit h u q) in c * r / (INR m + r)).
Proof. intros. now apply Response.scaled_response. Qed.

(* H pairs (c, r), with distinct r and no zero c, are determined by Σ c r / (m + r) at m = 1, …, 2H.
   The rival pairs may repeat an r, have a zero c, or be fewer. *)
Theorem lemma_4_2_uniqueness : forall H (pairs rival : list (R * R)),
  length pairs = H -> NoDup (map snd pairs) -> (forall c r, In (c, r) pairs -> c <> 0 /\ 0 < r) ->
  (length rival <= H)%nat -> (forall c r, In (c, r) rival -> 0 < r) ->
  (forall m, (1 <= m <= 2 * H)%nat ->
     sum pairs (fun '(c, r) => c * r / (INR m + r)) = sum rival (fun '(c, r) => c * r / (INR m + r))) ->
  Permutation pairs rival.
Proof.
  intros H pairs rival count distinct proper fewer positive. apply Poles.poles_unique; [lia | | easy |].
  - intros c r [[_ Hr]%proper | Hr%positive]%in_app_or; exact Hr.
  - now intros c r [Hc _]%proper.
Qed.

Theorem schedule_count : forall d H us qs, (1 <= d)%nat -> shape d d us -> shape d d qs ->
  length (schedule H us qs) = (4 * H * d ^ 2 - 2 * H + 1)%nat.
Proof. intros d H us qs Hd [Lu _] [Lq _]. now apply Counting.query_count. Qed.

Theorem schedule_length : forall d H us qs X, (1 <= d)%nat -> shape d d us -> shape d d qs ->
  In X (schedule H us qs) -> exists n, (1 <= n <= 2 * H + 1)%nat /\ shape n d X.
Proof. exact Counting.query_shape. Qed.

(* On directions that suit M, any model of at most as many heads that gives the same answers
   has the very same heads, in some order. Nothing is asked of how the directions suit M'. *)
Theorem theorem_5_1 : forall d H M M' us qs, (1 <= d)%nat ->
  model d M -> length M = H -> suitable d M us qs ->
  model d M' -> (length M' <= H)%nat ->
  (forall X, In X (schedule H us qs) -> attention M X = attention M' X) ->
  Permutation M M'.
Proof. intros d H M M' us qs **. apply (Recovery.schedule_determines d H M M' us qs); auto; lia. Qed.

(* When H is only a bound, the answers tell apart all the models that the directions suit. *)
Theorem theorem_5_1_with_a_bound : forall d H M M' us qs, (1 <= d)%nat ->
  model d M -> (length M <= H)%nat -> suitable d M us qs ->
  model d M' -> (length M' <= H)%nat -> suitable d M' us qs ->
  (forall X, In X (schedule H us qs) -> attention M X = attention M' X) ->
  Permutation M M'.
Proof.
  intros d H M M' us qs **. destruct (Nat.le_ge_cases (length M') (length M)); [|symmetry];
    apply (Recovery.schedule_determines d H _ _ us qs); auto using eq_sym.
Qed.

(* The conditions can be met, for every canonical model in every dimension. *)
Theorem suitable_directions_exist : forall d M, (1 <= d)%nat -> model d M -> is_canonical M ->
  exists us qs, suitable d M us qs.
Proof. exact Directions.suitable_directions. Qed.

Theorem example_is_covered :
  model 2 (example 1) /\ is_canonical (example 1)
  /\ suitable 2 (example 1) [[1; 0]; [1; 1]] [[1; 0]; [3; 1]].
Proof. exact (conj ExampleModel.example_model (conj ExampleModel.example_canonical ExampleModel.example_directions)). Qed.
