(* Negations, indicators, and the one index that decides "every" or "some". *)
From Coq Require Import Lra Lia Classical.
From Exactattn Require Import Definitions Signs Functions Sums.
Local Open Scope R_scope.

Section Connectives.
Variables P Q : Prop.
Lemma not_not : ~ ~ P <-> P. Proof. tauto. Qed.
Lemma not_and : ~ (P /\ Q) <-> ~ P \/ ~ Q. Proof. tauto. Qed.
Lemma not_or : ~ (P \/ Q) <-> ~ P /\ ~ Q. Proof. tauto. Qed.
Lemma implies_is : (P -> Q) <-> ~ P \/ Q. Proof. tauto. Qed.
Lemma and_left : ~ P -> ~ (P /\ Q). Proof. tauto. Qed.
Lemma and_right : ~ Q -> ~ (P /\ Q). Proof. tauto. Qed.
Lemma or_neither : ~ P -> ~ Q -> ~ (P \/ Q). Proof. tauto. Qed.
Lemma or_not_left : P \/ Q -> ~ P -> Q. Proof. tauto. Qed.
Lemma or_not_right : P \/ Q -> ~ Q -> P. Proof. tauto. Qed.
Lemma rule_cases : (P -> Q) -> (~ P -> Q) -> Q. Proof. tauto. Qed.
Lemma indicator_and : indicator (P /\ Q) = indicator P * indicator Q. Proof. by_cases. Qed.
Lemma indicator_not : indicator P = 1 - indicator (~ P). Proof. by_cases. Qed.
Lemma has_apart : has s_ge (1 - indicator P). Proof. by_cases. Qed.
Lemma when_is a b : when P a b = indicator P * a + (1 - indicator P) * b. Proof. by_cases. Qed.
Lemma or_weighted s x : P \/ Q -> (Q -> has s x) -> has (s_join s s_eq) (indicator (~ P) * x).
Proof.
  intros O H. unfold indicator. destruct (classic P).
  - rewrite when_false by tauto. clear O H. by_table.
  - rewrite when_true by easy. assert (X : has s x) by tauto. clear O H. by_table.
Qed.
End Connectives.

Section Equivalent.
Context {P Q : Prop} (E : P <-> Q).
Lemma forth : P -> Q. Proof. tauto. Qed.
Lemma back : Q -> P. Proof. tauto. Qed.
Lemma back_not : ~ Q -> ~ P. Proof. tauto. Qed.
Lemma both_not : ~ P <-> ~ Q. Proof. tauto. Qed.
Lemma indicator_same : indicator P = indicator Q. Proof. by_cases. Qed.
End Equivalent.

Lemma never : ~ False. Proof. tauto. Qed.
Lemma not_true : ~ True <-> False. Proof. tauto. Qed.
Lemma not_false : ~ False <-> True. Proof. tauto. Qed.
Lemma not_lt a b : ~ a < b <-> a >= b. Proof. lra. Qed.
Lemma not_le a b : ~ a <= b <-> a > b. Proof. lra. Qed.
Lemma not_gt a b : ~ a > b <-> a <= b. Proof. lra. Qed.
Lemma not_ge a b : ~ a >= b <-> a < b. Proof. lra. Qed.
Lemma not_eq (a b : R) : ~ a = b <-> a <> b. Proof. easy. Qed.
Lemma not_ne (a b : R) : ~ a <> b <-> a = b. Proof. tauto. Qed.
Lemma same_indices {i j k l : nat} : i = j -> k = l -> (i = k <-> j = l). Proof. lia. Qed.
Lemma swapped_indices (i k : nat) : i = k <-> k = i. Proof. lia. Qed.
Lemma same_gap (i k : nat) : i = k <-> has s_eq (1 - indicator (i = k)). Proof. split; by_cases. Qed.
Lemma apart_gap (i k : nat) : i <> k <-> has s_ne (1 - indicator (i = k)). Proof. split; by_cases. Qed.
Lemma indicator_gap P : P <-> has s_gt (indicator P). Proof. split; by_cases. Qed.
Lemma indicator_of_apart Q {P} : P <-> has s_ne (1 - indicator Q) -> indicator P = 1 - indicator Q.
Proof. intros ->%indicator_same. by_cases. Qed.
Lemma indicator_above x {P} : P <-> has s_gt x -> indicator P = (1 + sign x) / 2.
Proof. intros ->%indicator_same. by_cases. Qed.
Lemma indicator_apart x {P} : P <-> has s_ne x -> indicator P = 1 + (sign x + sign (- x)) / 2.
Proof. intros ->%indicator_same. by_cases. Qed.

Section Quantifiers.
Variables (n : nat) (P : nat -> Prop).
Let every := forall i, (i < n)%nat -> P i.
Let some := exists i, (i < n)%nat /\ P i.
Lemma not_every : ~ every <-> exists i, (i < n)%nat /\ ~ P i.
Proof. unfold every. split; [intros [i ?%imply_to_and]%not_all_ex_not; eauto|firstorder]. Qed.
Lemma not_some : ~ some <-> forall i, (i < n)%nat -> ~ P i. Proof. firstorder. Qed.
Lemma every_holds : every -> every. Proof. easy. Qed.
Lemma some_fails : (forall i, (i < n)%nat -> ~ P i) -> ~ some. Proof. firstorder. Qed.
Lemma every_fails k : (k < n)%nat -> ~ P k -> ~ every. Proof. firstorder. Qed.
Lemma some_holds k : (k < n)%nat -> P k -> some. Proof. firstorder. Qed.
Lemma every_next : (forall i, (i < S n)%nat -> P i) <-> every /\ P n.
Proof. unfold every. split; [auto|]. intros [] i ?. assert (i = n \/ (i < n)%nat) as [->|] by lia; auto. Qed.
Lemma some_next : (exists i, (i < S n)%nat /\ P i) <-> some \/ P n.
Proof.
  unfold some. split; [|intros [(i & ? & ?)|]; eauto].
  intros (i & ? & ?). assert (i = n \/ (i < n)%nat) as [->|] by lia; eauto.
Qed.

(* P holds where the score is above zero, or at least zero. So its least or greatest value decides. *)
Variables (score : vector) (k : nat) (strict : bool).
Hypothesis N : (0 < n)%nat.
Hypothesis scored : forall i, (i < n)%nat -> P i <-> has (if strict then s_gt else s_ge) (score i).
Lemma every_critical : argmax n (fun i => - score i) = k -> every <-> P k.
Proof.
  intro E. generalize (argmax_within (fun i => - score i) N) (argmax_greatest n (fun i => - score i)).
  rewrite E. intros K G. split; [auto|]. intros H i I. specialize (G i I). rewrite scored in * by easy.
  destruct strict; plain_signs; lra.
Qed.
Lemma some_critical : argmax n score = k -> some <-> P k.
Proof.
  intro E. generalize (argmax_within score N) (argmax_greatest n score).
  rewrite E. intros K G. split; [|now exists k]. intros (i & I & H). specialize (G i I).
  rewrite scored in * by easy.
  destruct strict; plain_signs; lra.
Qed.
End Quantifiers.
Lemma every_none (P : nat -> Prop) : (forall i, (i < 0)%nat -> P i) <-> True. Proof. easy. Qed.
Lemma some_none (P : nat -> Prop) : (exists i, (i < 0)%nat /\ P i) <-> False.
Proof. now split; [intros []|]. Qed.
