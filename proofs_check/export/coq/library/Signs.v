(* The set of signs that a number may have, and the rules of signs. *)
From Coq Require Import Lra Lia Classical Qreals.
From Exactattn Require Import Definitions.
Local Open Scope R_scope.

Record signs := Signs { below : bool; level : bool; above : bool }.
Definition s_none := Signs false false false.
Definition s_lt := Signs true false false.
Definition s_eq := Signs false true false.
Definition s_gt := Signs false false true.
Definition s_le := Signs true true false.
Definition s_ne := Signs true false true.
Definition s_ge := Signs false true true.
Definition s_any := Signs true true true.

Definition has (s : signs) (x : R) : Prop :=
  (below s = true /\ x < 0) \/ (level s = true /\ x = 0) \/ (above s = true /\ 0 < x).

Definition number (q : Q) : R :=
  match Qden q with 1%positive => IZR (Qnum q) | d => IZR (Qnum q) / IZR (Zpos d) end.

Section Tables.
Open Scope bool_scope.
Variables s t : signs.
Definition within := implb (below s) (below t) && implb (level s) (level t) && implb (above s) (above t).
Definition s_meet := Signs (below s && below t) (level s && level t) (above s && above t).
Definition s_join := Signs (below s || below t) (level s || level t) (above s || above t).
Definition s_opp := Signs (above s) (level s) (below s).
Definition s_abs := Signs false (level s) (below s || above s).
Let some (u : signs) := below u || level u || above u.
Definition s_add := Signs (below s && some t || below t && some s)
  (level s && level t || below s && above t || above s && below t) (above s && some t || above t && some s).
Definition s_mul := Signs (below s && above t || above s && below t)
  (level s && some t || level t && some s) (above s && above t || below s && below t).
Definition s_max := Signs (below s && below t)
  (level s && (level t || below t) || below s && level t) (above s && some t || above t && some s).
End Tables.
Definition s_number (q : Q) := match Qnum q with Z0 => s_eq | Zpos _ => s_gt | Zneg _ => s_lt end.
Definition s_power (s : signs) (q : Q) :=
  match Qden q, Qnum q with
  | 1%positive, Z0 => s_gt
  | 1%positive, z => if Z.even z then s_abs s else s
  | _, _ => Signs false (below s || level s) (above s)
  end.

Lemma has_cases s x :
  (x < 0 -> below s = true) -> (x = 0 -> level s = true) -> (0 < x -> above s = true) -> has s x.
Proof. unfold has. destruct (Rtotal_order x 0) as [|[|]]; auto 6. Qed.

(* Try every sign of the operands and of the result. Either the table allows it, or it cannot occur. *)
Ltac by_table :=
  intros; repeat match goal with s : signs |- _ => destruct s end;
  repeat match goal with H : has _ _ |- _ => destruct H as [[? ?]|[[? ?]|[? ?]]] end;
  cbn in *; subst; try discriminate; try apply has_cases; cbn; intros;
  first [ solve [repeat match goal with b : bool |- _ => destruct b end; easy] | lra | exfalso; nra ].

Lemma has_any x : has s_any x. Proof. by_table. Qed.
Lemma has_none {x} : has s_none x -> False. Proof. by_table. Qed.
Lemma has_weaken t {s x} : has s x -> within s t = true -> has t x. Proof. by_table. Qed.
Lemma has_meet {s t x} : has s x -> has t x -> has (s_meet s t) x. Proof. by_table. Qed.
Lemma has_equal {s x y} : x = y -> has s y -> has s x. Proof. now intros ->. Qed.
Lemma has_add {s t x y} : has s x -> has t y -> has (s_add s t) (x + y). Proof. by_table. Qed.
Lemma has_mul {s t x y} : has s x -> has t y -> has (s_mul s t) (x * y). Proof. by_table. Qed.
Lemma has_opp {s x} : has s x -> has (s_opp s) (- x). Proof. by_table. Qed.
Lemma has_square {s x} : has s x -> has (s_abs s) (x * x). Proof. by_table. Qed.
Lemma has_abs {s x} : has s x -> has (s_abs s) (Rabs x).
Proof. unfold Rabs. destruct Rcase_abs; by_table. Qed.
Lemma has_max {s t x y} : has s x -> has t y -> has (s_max s t) (Rmax x y).
Proof. unfold Rmax. destruct Rle_dec; by_table. Qed.
Lemma has_when P {s t x y} : has s x -> has t y -> has (s_join s t) (when P x y).
Proof. unfold when. destruct ClassicalDedekindReals.sig_not_dec as [_|_]; by_table. Qed.

Lemma gt_iff x : has s_gt x <-> 0 < x. Proof. split; by_table. Qed.
Lemma ge_iff x : has s_ge x <-> 0 <= x. Proof. split; by_table. Qed.
Lemma le_iff x : has s_le x <-> x <= 0. Proof. split; by_table. Qed.
Lemma eq_iff x : has s_eq x <-> x = 0. Proof. split; by_table. Qed.
Lemma ne_iff x : has s_ne x <-> x <> 0. Proof. split; by_table. Qed.
Ltac plain_signs := rewrite ?gt_iff, ?ge_iff, ?le_iff, ?eq_iff, ?ne_iff in *.

Lemma has_zero {x} : has s_eq x -> x = 0. Proof. apply eq_iff. Qed.
Lemma has_exp x : has s_gt (exp x). Proof. apply gt_iff, exp_pos. Qed.
Lemma has_pi : has s_gt PI. Proof. apply gt_iff, PI_RGT_0. Qed.
Lemma has_count i : has s_ge (INR i). Proof. apply ge_iff, pos_INR. Qed.
Lemma has_not w {s x} : has s x -> s_meet s w = s_none -> ~ has w x.
Proof. intros H E W. apply (@has_none x). rewrite <- E. now apply has_meet. Qed.
Lemma has_inv {s x} : has s x -> has s (/ x).
Proof.
  intros [[? ?]|[[? ->]|[? ?]]]; unfold has; auto using Rinv_lt_0_compat, Rinv_0_lt_compat, Rinv_0.
Qed.
Lemma has_scaled {s x c} : 0 < c -> has s x -> has s (c * x). Proof. by_table. Qed.

Lemma number_is q : number q = Q2R q.
Proof. unfold number, Q2R. destruct (Qden q); try easy. now rewrite Rinv_1, Rmult_1_r. Qed.
Lemma has_number q : has (s_number q) (number q).
Proof.
  rewrite number_is. unfold Q2R, s_number. rewrite Rmult_comm.
  apply has_scaled; [now apply Rinv_0_lt_compat, IZR_lt|]. unfold has.
  destruct (Qnum q); cbn [below level above s_eq s_gt s_lt]; [right; left|right; right|left];
    split; try easy; now apply IZR_lt.
Qed.

Lemma has_pow p {s x} : has s x -> has (if Z.even (Zpos p) then s_abs s else s) (x ^ Pos.to_nat p).
Proof.
  intro H. assert (E : forall k, has (s_abs s) (x ^ (2 * S k))).
  { intro k. rewrite pow_mult. replace (x ^ 2) with (x * x) by ring. apply has_square in H.
    induction k; [now rewrite pow_1|]. rewrite <- tech_pow_Rmult.
    revert H IHk. generalize (x * x) ((x * x) ^ S k). by_table. }
  destruct p as [p|p|]; cbn [Z.even]; rewrite ?Pos2Nat.inj_xI, ?Pos2Nat.inj_xO, ?pow_1; try easy;
    destruct (Pos2Nat.is_succ p) as [k ->]; [|apply E].
  rewrite <- tech_pow_Rmult. generalize (E k). generalize (x ^ (2 * S k)). clear E. by_table.
Qed.
Lemma has_power q {s x} : has s x -> has (s_power s q) (power x q).
Proof.
  intro H. assert (0 < Rpower x (Q2R q)) as P by apply exp_pos. unfold power, s_power.
  destruct (Qden q); revert P; generalize (Rpower x (Q2R q)).
  1, 2: destruct Rlt_dec; by_table.
  intros _ _. destruct (Qnum q) as [|p|p]; [apply gt_iff; cbn; lra| |apply has_inv]; apply (has_pow p H).
Qed.

(* Each comparison says that a gap has certain signs. *)
Lemma lt_gap a b : a < b <-> has s_gt (b - a). Proof. plain_signs. lra. Qed.
Lemma le_gap a b : a <= b <-> has s_ge (b - a). Proof. plain_signs. lra. Qed.
Lemma gt_gap a b : a > b <-> has s_gt (a - b). Proof. plain_signs. lra. Qed.
Lemma ge_gap a b : a >= b <-> has s_ge (a - b). Proof. plain_signs. lra. Qed.
Lemma eq_gap a b : a = b <-> has s_eq (a - b). Proof. plain_signs. lra. Qed.
Lemma ne_gap a b : a <> b <-> has s_ne (a - b). Proof. plain_signs. lra. Qed.
