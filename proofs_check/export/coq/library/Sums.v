(* Sums, maxima and indices of vectors of any length. *)
From Coq Require Import Lra Lia.
From Exactattn Require Import Definitions Signs Functions.
Local Open Scope R_scope.

(* The least index at which v is greatest. *)
Fixpoint argmax (n : nat) (v : vector) : nat :=
  match n with O => O | S m => if Rlt_dec (v (argmax m v)) (v m) then m else argmax m v end.

Lemma last_within {n} : (0 < n)%nat -> (pred n < n)%nat. Proof. lia. Qed.
Lemma literal_within i n : (i <? n)%nat = true -> (i < n)%nat. Proof. apply Nat.ltb_lt. Qed.
Lemma literal_apart i k : (i =? k)%nat = false -> i <> k. Proof. apply Nat.eqb_neq. Qed.
Lemma has_length {n} : (0 < n)%nat -> has s_ge (INR n - 1).
Proof. intros H%le_INR. plain_signs. cbn in H. lra. Qed.

Lemma argmax_within {n} v : (0 < n)%nat -> (argmax n v < n)%nat.
Proof.
  induction n as [|[|n] IH]; [easy|cbn; now destruct Rlt_dec|].
  intros _. change (argmax (S (S n)) v) with (if Rlt_dec (v (argmax (S n) v)) (v (S n)) then
    S n else argmax (S n) v).
  destruct Rlt_dec; lia.
Qed.
Lemma argmax_greatest n v i : (i < n)%nat -> v i <= v (argmax n v).
Proof.
  induction n as [|n IH]; [easy|]. intro H. cbn.
  assert (i = n \/ (i < n)%nat) as [->|L%IH] by lia; destruct Rlt_dec; lra.
Qed.
Lemma argmax_affine n v w c d :
  has s_gt c -> (forall i, (i < n)%nat -> v i = c * w i + d) -> argmax n v = argmax n w.
Proof.
  intro C. plain_signs. induction n as [|n IH]; [easy|]. intro H. cbn. rewrite IH by auto.
  assert (argmax n w < S n)%nat by (destruct n; [cbn|generalize (@argmax_within (S n) w)]; lia).
  rewrite !H by lia. do 2 destruct Rlt_dec; easy || nra.
Qed.
Lemma argmax_same n v w : (forall i, (i < n)%nat -> v i = w i) -> argmax n v = argmax n w.
Proof. intro H. apply (argmax_affine _ _ _ 1 0 (has_number 1)). intros i ->%H. ring. Qed.
Lemma maximum_is n v {k} : (0 < n)%nat -> argmax n v = k -> maximum n v = v k.
Proof.
  intros N <-. induction n as [|[|n] IH]; [easy|cbn; now destruct Rlt_dec|].
  change (Rmax (maximum (S n) v) (v (S n)) = v (if Rlt_dec (v (argmax (S n) v)) (v (S n)) then
    S n else argmax (S n) v)).
  rewrite IH by lia. unfold Rmax. destruct Rle_dec, Rlt_dec; lra.
Qed.

(* The checker's rule shortfall. *)
Lemma rule_shortfall n v i : (i < n)%nat -> has s_ge (maximum n v - v i).
Proof. intro H. apply le_gap. rewrite (@maximum_is n v _ ltac:(lia) eq_refl). now apply argmax_greatest. Qed.

Lemma sum_next n v : sum (S n) v = sum n v + v n. Proof. destruct n; [cbn; ring|easy]. Qed.
Ltac by_length n := induction n as [|n IH]; rewrite ?sum_next, ?S_INR; [cbn|].

Lemma sum_same n v w : (forall i, (i < n)%nat -> v i = w i) -> sum n v = sum n w.
Proof. intro H. by_length n; [easy|]. rewrite IH, H; auto. Qed.
Lemma sum_constant n c : sum n (fun _ => c) = INR n * c. Proof. by_length n; lra. Qed.
Lemma sum_zero n : sum n (fun _ => 0) = 0. Proof. rewrite sum_constant. ring. Qed.
Lemma sum_step n v w c {a b} : sum n v = a -> sum n w = b -> sum n (fun i => v i + c * w i) = a + c * b.
Proof. intros <- <-. by_length n; [|rewrite IH]; ring. Qed.
Lemma sum_only n v k : (k < n)%nat -> (forall i, (i < n)%nat -> i <> k -> v i = 0) -> sum n v = v k.
Proof.
  intros K H. by_length n; [easy|]. destruct (Nat.eq_dec k n) as [->|].
  - rewrite (sum_same _ _ (fun _ => 0)), sum_zero; [ring|]. intros. apply H; lia.
  - rewrite IH, (H n); auto with real; lia.
Qed.
Lemma sum_below n v w : (forall i, (i < n)%nat -> v i <= w i) -> sum n v <= sum n w.
Proof. intro H. by_length n; [lra|]. apply Rplus_le_compat; auto. Qed.
Lemma has_sum s n v : (0 < n)%nat -> (forall i, (i < n)%nat -> has s (v i)) -> has (s_add s s) (sum n v).
Proof.
  intros N H. by_length n; [easy|]. destruct n.
  - cbn [sum]. rewrite Rplus_0_l. apply (has_weaken _ (H _ N)). now destruct s as [[] [] []].
  - apply (has_weaken _ (has_add (IH ltac:(lia) ltac:(auto)) (H (S n) ltac:(lia)))).
    now destruct s as [[] [] []].
Qed.
