(* What a model answers to [q + u, q × m]: Lemma 4.1. *)
From Coq Require Import Lra.
Require Import Definitions Sums Vectors.

Lemma attention_one_token M q : attention M [q] = sum M (fun h => value h q).
Proof. apply sum_ext. intros h _. simpl. field. apply Rgt_not_eq, exp_pos. Qed.

Lemma response M u q m : (0 < m)%nat ->
  attention M (add q u :: repeat q m) = attention M [q]
  + sum M (fun h => value h u * (exp (logit h u q) / (INR m + exp (logit h u q)))).
Proof.
  intro Hm. assert (query : last (add q u :: repeat q m) [] = q).
  { destruct m; [easy|]. rewrite <- Nat.add_1_r, repeat_app, app_comm_cons. apply last_last. }
  rewrite attention_one_token, <- sum_plus. apply sum_ext. intros h _.
  unfold softmax. rewrite query, map_map, dot_map, sum_map. cbn [sum].
  rewrite !sum_repeat, logit_add, value_add, exp_plus.
  pose proof (exp_pos (logit h u q)). pose proof (exp_pos (logit h q q)). pose proof (pos_INR m).
  field. split; nra.
Qed.

Lemma scaled_response M u q t m : (0 < m)%nat ->
  attention M (add q (scale t u) :: repeat q m) - attention M [q]
  = sum M (fun h => let r := exp (t * logit h u q) in t * value h u * r / (INR m + r)).
Proof.
  intro Hm. rewrite response by easy. ring_simplify. apply sum_ext. intros h _.
  autorewrite with linear. unfold Rdiv. cbv zeta. ring.
Qed.
