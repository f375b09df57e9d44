(* On suitable directions, the answers to the schedule determine the heads: the core of Theorem 5.1. *)
From Coq Require Import Lra Lia FinFun.
Require Import Schedule Sums Vectors Response Poles Counting.

(* What the probe (u, q) can learn of a head: the pair (c, r) of Lemma 4.1. *)
Definition pole (u q : vector) (h : head) : R * R := (value h u, exp (logit h u q)).

Section Recovery.
Context (d H : nat) (M M' : list head) (u1 q1 : vector) (later_us later_qs : matrix).
Let us := u1 :: later_us.
Let qs := q1 :: later_qs.
Context (HM : model d M) (HM' : model d M') (counts : (length M' <= length M <= H)%nat)
  (directions : suitable d M us qs)
  (agree : forall X, In X (schedule H us qs) -> attention M X = attention M' X).

(* Step 1. If the models agree on [q], a probe finds the same poles in both. *)
Lemma decode u q : probed us qs u q -> attention M [q] = attention M' [q] ->
  Permutation (map (pole u q) M) (map (pole u q) M').
Proof.
  intros P baseline.
  destruct (heads_show _ _ _ _ directions u q) as [distinct nonzero]; [now apply in_probes|].
  apply (poles_unique H).
  - now rewrite !map_length.
  - rewrite <- map_app. intros c r (h & [= _ <-] & _)%in_map_iff. apply exp_pos.
  - rewrite map_map. simpl. rewrite <- (map_map (fun h => logit h u q) exp).
    apply Injective_map_NoDup; [exact exp_inv | easy].
  - intros c r (h & [= <- _] & Hh)%in_map_iff. auto.
  - intros m Hm.
    assert (E : forall N, sum (map (pole u q) N) (fun '(c, r) => c * r / (INR m + r))
                          = attention N (add q u :: repeat q m) - attention N [q]).
    { intro N. rewrite response, sum_map by lia. ring_simplify. apply sum_ext. intros. simpl. lra. }
    rewrite !E, baseline, agree; [easy|]. apply in_schedule. right. now exists u, q, m.
Qed.

(* Step 2. [q_1] is asked. The first column then gives Σ v_h on a basis, and so the answer to every [q]. *)
Lemma baselines_agree q : attention M [q] = attention M' [q].
Proof.
  destruct (total_value d M HM) as (w & Lw & E), (total_value d M' HM') as (w' & Lw' & E').
  rewrite !attention_one_token, E, E'. f_equal.
  apply (basis_vector _ _ (u_basis _ _ _ _ directions)); try easy. intros u Hu.
  assert (same : Permutation (map (pole u q1) M) (map (pole u q1) M')).
  { apply decode; [now apply first_column | apply agree; now left]. }
  apply (sum_permutation _ _ fst) in same. rewrite !sum_map in same. now rewrite <- E, <- E'.
Qed.

Definition alike u q (h h' : head) : Prop := logit h u q = logit h' u q /\ value h u = value h' u.

Lemma counterpart h' u q : In h' M' -> probed us qs u q -> exists h, In h M /\ alike u q h h'.
Proof.
  intros Hh' P. assert (Hin : In (pole u q h') (map (pole u q) M)).
  { rewrite (decode u q P (baselines_agree q)). now apply in_map. }
  apply in_map_iff in Hin as (h & [= Ev El%exp_inv] & Hh). now exists h.
Qed.

(* Step 3. The logits of h' add up along each bridge. No match is false, so h' has one and the same
   counterpart in all cells: first down the first column, and then along each row. *)
Lemma one_counterpart h' : In h' M' ->
  exists h, In h M /\ forall u q, In u us -> In q qs -> alike u q h h'.
Proof.
  intro Hh'. pose proof (fun u q => counterpart h' u q Hh') as find.
  destruct (find u1 q1) as (a & Ha & corner); [apply first_column; now left|].
  assert (column : forall u, In u us -> alike u q1 a h').
  { intros u [<- | Hu]; [easy|].
    destruct (find u q1) as (b & Hb & cell); [apply first_column; now right|].
    destruct (find (add u1 u) q1) as (c & Hc & bridge); [now apply row_bridge|].
    replace a with b; [easy|]. symmetry. apply (rows_match _ _ _ _ directions u Hu a b c); try easy.
    simpl. now rewrite (proj1 corner), (proj1 cell), (proj1 bridge), logit_add. }
  exists a. split; [easy|]. intros u q Hu [<- | Hq]; [auto|].
  destruct (find u q) as (b & Hb & cell); [now apply later_column|].
  destruct (find u (add q1 q)) as (c & Hc & bridge); [now apply column_bridge|].
  replace a with b; [easy|]. symmetry. apply (columns_match _ _ _ _ directions u q Hu Hq a b c); try easy.
  simpl. now rewrite (proj1 (column u Hu)), (proj1 cell), (proj1 bridge), logit_add_query.
Qed.

(* Step 4. Two heads that are alike on two bases are equal. *)
Lemma heads_included : incl M' M.
Proof.
  intros h' Hh'. destruct (one_counterpart h' Hh') as (h & Hh & same).
  destruct (HM h Hh), (HM' h' Hh'), directions as [Bu Bq _ _ _].
  assert (W h = W h') by (apply (basis_matrix _ _ Bu Bq); try easy; now apply same).
  assert (v h = v h').
  { apply (basis_vector _ _ Bu); try easy. intros u Hu. apply (same u q1 Hu). now left. }
  destruct h, h'. simpl in *. congruence.
Qed.

(* One probe shows that M' has as many heads as M, and none twice. *)
Lemma same_heads : Permutation M M'.
Proof.
  assert (P : probed us qs u1 q1) by (apply first_column; now left).
  pose proof (decode u1 q1 P (baselines_agree q1)) as same.
  symmetry. apply NoDup_Permutation_bis, heads_included.
  - apply (NoDup_map_inv (pole u1 q1)), (Permutation_NoDup same), (NoDup_map_inv (fun p => ln (snd p))).
    rewrite map_map, (map_ext _ (fun h => logit h u1 q1)) by (intro; apply ln_exp).
    now apply directions, in_probes.
  - apply Permutation_length in same. rewrite !map_length in same. lia.
Qed.
End Recovery.

Lemma schedule_determines d H M M' us qs : (1 <= d)%nat -> model d M -> model d M' ->
  (length M' <= length M <= H)%nat -> suitable d M us qs ->
  (forall X, In X (schedule H us qs) -> attention M X = attention M' X) -> Permutation M M'.
Proof.
  intros Hd HM HM' counts directions. pose proof directions as [[[Lu _] _] [[Lq _] _] _ _ _].
  destruct us, qs; simpl in Lu, Lq; try lia. now apply (same_heads d).
Qed.
