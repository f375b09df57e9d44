(* Interval arithmetic, by the library Interval.
   Its floats are Coq's own integers here, which need no axioms. *)
From Coq Require Import Lra Lia Qreals.
From Interval Require Xreal Interval Specific_stdz Specific_ops Float_full.
From Exactattn Require Import Definitions Signs Ring Functions Sums Calculus.
Local Open Scope R_scope.
Import Xreal.

Module F := Specific_ops.SpecificFloat Specific_stdz.StdZRadix2.
Module I := Float_full.FloatIntervalFull F.

Definition inside (b : I.type) (x : R) : Prop := Interval.contains (I.convert b) (Xreal x).
Definition b_all := I.whole.
Definition b_meet := I.meet.
Definition b_join := I.join.
Definition b_opp := I.neg.
Definition b_abs := I.abs.
Definition b_down := I.lower_extent.
Definition b_up := I.upper_extent.
Definition b_max a b := b_meet (b_join a b) (b_meet (b_up a) (b_up b)).
Definition b_signs (s : signs) :=
  b_meet (if below s then b_all else b_up I.zero) (if above s then b_all else b_down I.zero).
Definition s_box (b : I.type) := s_meet
  match I.sign_strict b with Xeq => s_eq | Xlt => s_lt | Xgt => s_gt | Xund => s_any end
  match I.sign_large b with Xeq => s_eq | Xlt => s_le | Xgt => s_ge | Xund => s_any end.

Lemma inside_all x : inside b_all x. Proof. apply I.whole_correct. Qed.
Lemma inside_zero : inside I.zero 0. Proof. unfold inside. rewrite I.zero_correct. cbn. lra. Qed.
Lemma inside_equal {b x y} : x = y -> inside b y -> inside b x. Proof. now intros ->. Qed.
Lemma inside_meet {a b x} : inside a x -> inside b x -> inside (b_meet a b) x.
Proof. apply I.meet_correct. Qed.
Lemma inside_opp {a x} : inside a x -> inside (b_opp a) (- x). Proof. apply (I.neg_correct a (Xreal x)). Qed.
Lemma inside_abs {a x} : inside a x -> inside (b_abs a) (Rabs x).
Proof. apply (I.abs_correct a (Xreal x)). Qed.
Lemma inside_down {a x y} : inside a y -> x <= y -> inside (b_down a) x.
Proof. apply I.lower_extent_correct. Qed.
Lemma inside_up {a x y} : inside a y -> y <= x -> inside (b_up a) x. Proof. apply I.upper_extent_correct. Qed.
Lemma inside_when P {a b x y} : inside a x -> inside b y -> inside (b_join a b) (when P x y).
Proof. intros. apply I.join_correct. unfold when. destruct ClassicalDedekindReals.sig_not_dec; auto. Qed.
Lemma inside_max {a b x y} : inside a x -> inside b y -> inside (b_max a b) (Rmax x y).
Proof.
  intros A B. repeat apply inside_meet; [|apply (inside_up A), Rmax_l|apply (inside_up B), Rmax_r].
  apply I.join_correct. unfold Rmax. destruct Rle_dec; auto.
Qed.
Lemma inside_signs {s x} : has s x -> inside (b_signs s) x.
Proof.
  intro H. apply inside_meet.
  - destruct (below s) eqn:E; [apply inside_all|apply (inside_up inside_zero); by_table].
  - destruct (above s) eqn:E; [apply inside_all|apply (inside_down inside_zero); by_table].
Qed.
Lemma has_inside s {b x} : inside b x -> within (s_box b) s = true -> has s x.
Proof.
  intro H. apply has_weaken, has_meet.
  - generalize (I.sign_strict_correct b). destruct I.sign_strict; intro S; try apply has_any;
      specialize (S _ H); [injection S|destruct S as [_ S]..]; cbn in S; unfold has; auto.
  - generalize (I.sign_large_correct b). destruct I.sign_large; intro S; try apply has_any;
      specialize (S _ H); plain_signs; [now injection S|apply S..].
Qed.
Lemma inside_partial {b x} (c : bool) :
  Interval.contains (I.convert b) (if c then Xreal x else Xnan) -> inside b x.
Proof. unfold inside. destruct c; [easy|]. now destruct I.convert. Qed.

Section Precision.
Variable bits : positive.
Let p := F.PtoP bits.
Definition b_add := I.add p.
Definition b_mul := I.mul p.
Definition b_exp := I.exp p.
Definition b_ln := I.ln p.
Definition b_sin := I.sin p.
Definition b_cos := I.cos p.
Definition b_pi := I.pi p.
Definition b_power z a := I.power_int p a z.
Definition b_number q := I.div p (I.fromZ p (Qnum q)) (I.fromZ p (Zpos (Qden q))).

Lemma inside_add {a b x y} : inside a x -> inside b y -> inside (b_add a b) (x + y).
Proof. apply (I.add_correct p a b (Xreal x) (Xreal y)). Qed.
Lemma inside_mul {a b x y} : inside a x -> inside b y -> inside (b_mul a b) (x * y).
Proof. apply (I.mul_correct p a b (Xreal x) (Xreal y)). Qed.
Lemma inside_exp {a x} : inside a x -> inside (b_exp a) (exp x).
Proof. apply (I.exp_correct p a (Xreal x)). Qed.
Lemma inside_sin {a x} : inside a x -> inside (b_sin a) (sin x).
Proof. apply (I.sin_correct p a (Xreal x)). Qed.
Lemma inside_cos {a x} : inside a x -> inside (b_cos a) (cos x).
Proof. apply (I.cos_correct p a (Xreal x)). Qed.
Lemma inside_pi : inside b_pi PI. Proof. apply I.pi_correct. Qed.
Lemma inside_ln {a x} : inside a x -> inside (b_ln a) (ln x).
Proof. intro H. apply (inside_partial (is_positive x)), (I.ln_correct p a (Xreal x) H). Qed.
Lemma inside_number q : inside (b_number q) (number q).
Proof.
  rewrite number_is. apply (inside_partial (negb (Xreal.is_zero (IZR (Zpos (Qden q)))))).
  rewrite Bool.if_negb.
  apply (I.div_correct p _ _ _ _ (I.fromZ_correct p (Qnum q)) (I.fromZ_correct p (Zpos (Qden q)))).
Qed.
(* Interval loses the sign of sin on an interval from 0 to beyond pi/2, but not on its two pieces. *)
Definition b_sin_cut q a :=
  b_join (b_sin (b_meet a (b_down (b_number q)))) (b_sin (b_meet a (b_up (b_number q)))).
Lemma inside_sin_cut q {a x} : inside a x -> inside (b_sin_cut q a) (sin x).
Proof.
  intro H. apply I.join_correct. destruct (Rle_dec x (number q)); [left|right]; apply inside_sin,
    (inside_meet H).
  - now apply (inside_down (inside_number q)).
  - apply (inside_up (inside_number q)). lra.
Qed.
(* Interval adds exactly before it rounds. So a term far smaller than the other, in b, is first widened. *)
Definition b_padded b a :=
  let margin := b_mul b (b_number (1 # 2 ^ bits)) in b_join a (b_join margin (b_opp margin)).
Lemma inside_padded b {a x} : inside a x -> inside (b_padded b a) x.
Proof. intro. apply I.join_correct. now left. Qed.
Lemma inside_power z {a x} : inside a x -> inside (b_power z a) (power x (z # 1)).
Proof.
  intros H%(I.power_int_correct p z a (Xreal x)). destruct z; try exact H.
  apply (inside_partial (negb (Xreal.is_zero x))). now rewrite Bool.if_negb.
Qed.
Lemma inside_square {a x} : inside a x -> inside (b_power 2 a) (x * x).
Proof. intro H. refine (inside_equal _ (inside_power 2 H)). change (x * x = x ^ 2). ring. Qed.

(* The mean lies between the least and the greatest entry. *)
Lemma inside_sum a n v {b} : (0 < n)%nat -> (forall i, (i < n)%nat -> inside a (v i)) -> inside b (INR n) ->
  inside (b_mul a b) (sum n v).
Proof.
  intros N H B. pose proof (lt_0_INR n N) as P.
  replace (sum n v) with (sum n v / INR n * INR n) by (field; lra).
  apply inside_mul; [|easy].
  apply (Interval.contains_connected _ _ _ (H _ (argmax_within (fun i => - v i) N)) (H _ (argmax_within v
    N))).
  split; apply (Rmult_le_reg_l _ _ _ P); replace (INR n * (sum n v / INR n)) with (sum n v) by (field; lra);
    rewrite <- sum_constant; apply sum_below; intros i L;
    [generalize (argmax_greatest n (fun i => - v i) i L); lra|now apply argmax_greatest].
Qed.
End Precision.

(* Where an interval reaches 0, its upper end u alone bounds a logarithm, a root and x ln x. *)
Lemma power_is q {x} : has s_gt x -> power x q = exp (number q * ln x).
Proof. intros X%gt_iff. now rewrite power_pos, number_is. Qed.
Lemma ln_top {x u} : has s_gt x -> x <= u -> ln x <= ln u.
Proof. intros X%gt_iff [L| <-]; [now apply Rlt_le, ln_increasing|lra]. Qed.
Lemma root_top q {x u} : has s_ge x -> x <= u -> has s_gt u -> has s_gt (number q) -> power x q <= power u q.
Proof.
  intros X L U Q. rewrite (power_is q U). plain_signs. rewrite number_is in *. destruct X as [X| <-].
  - rewrite power_pos by easy. apply Rle_Rpower_l; lra.
  - rewrite power_zero; [apply Rlt_le, exp_pos|]. intro Z. unfold Q2R in Q. rewrite Z in Q. lra.
Qed.
Lemma xlogx_top {x u} : has s_ge x -> x <= u -> xlogx x <= Rmax (u * ln u) 0.
Proof.
  unfold xlogx, Rmax. intros [X| <-]%ge_iff L; [|destruct Rle_dec; lra].
  pose proof (ln_top (proj2 (gt_iff x) X) L). destruct (Rle_dec (ln u) 0), (Rle_dec (u * ln u) 0); nra.
Qed.
Lemma xlogx_bottom {x} : has s_ge x -> - exp (-1) <= xlogx x.
Proof.
  unfold xlogx. intros [X| <-]%ge_iff; [|generalize (exp_pos (-1)); lra].
  generalize (exp_ineq1_le (-1 + - ln x)). rewrite exp_plus, (exp_Ropp (ln x)), exp_ln by easy.
  intros H%(Rmult_le_compat_l x); [|lra].
  replace (x * (exp (-1) * / x)) with (exp (-1)) in H by (field; lra). lra.
Qed.

Strategy 100 [inside b_all b_meet b_join b_opp b_abs b_down b_up b_max b_signs
  b_add b_mul b_exp b_ln b_sin b_sin_cut b_padded b_cos b_pi b_power b_number].
