(* Exponentials, logarithms, roots, absolute values and maxima, as the normal form rewrites them. *)
From Coq Require Import Lra Lia Classical Qreals.
From Exactattn Require Import Definitions Signs Ring.
Local Open Scope R_scope.

Definition indicator (P : Prop) : R := when P 1 0.
Definition sign (x : R) : R := when (0 < x) 1 (-1).

Lemma when_true {P : Prop} a b : P -> when P a b = a.
Proof. unfold when. now destruct ClassicalDedekindReals.sig_not_dec. Qed.
Lemma when_false {P : Prop} a b : ~ P -> when P a b = b.
Proof. unfold when. now destruct ClassicalDedekindReals.sig_not_dec. Qed.
Ltac by_cases := unfold indicator, sign, when, Rmax, Rabs in *; intros; plain_signs;
  repeat destruct ClassicalDedekindReals.sig_not_dec; repeat destruct Rle_dec; repeat destruct Rcase_abs;
  plain_signs; first [lra | tauto | nra].

Lemma same_add {a b c d} : a = b -> c = d -> a + c = b + d. Proof. congruence. Qed.
Lemma same_sub {a b c d} : a = b -> c = d -> a - c = b - d. Proof. congruence. Qed.
Lemma same_mul {a b c d} : a = b -> c = d -> a * c = b * d. Proof. congruence. Qed.
Lemma same_max {a b c d} : a = b -> c = d -> Rmax a c = Rmax b d. Proof. congruence. Qed.
Lemma same_under {A} (f : A -> R) {a b} : a = b -> f a = f b. Proof. congruence. Qed.
Lemma zero_times y {x} : x = 0 -> x * y = 0. Proof. nra. Qed.
Lemma less_and_more x : x = x - 1 + 1. Proof. ring. Qed.
Lemma gap_zero a b : a - b = 0 -> a = b. Proof. lra. Qed.

Lemma inverse_is x : / x = power x (-1). Proof. cbn. rewrite ?Pos2Nat.inj_1. f_equal. cbn. ring. Qed.
Lemma sqrt_is x : sqrt x = power x (1 # 2).
Proof.
  unfold power. cbn [Qden]. destruct Rlt_dec; [|apply sqrt_neg_0; lra].
  rewrite <- Rpower_sqrt by easy. f_equal. unfold Q2R. cbn. lra.
Qed.
Lemma count_is n : INR n = IZR (Z.of_nat n). Proof. apply INR_IZR_INZ. Qed.

(* A product 1 * x^a * y^b * ... is taken apart one factor at a time. *)
Lemma exp_step c {u v m x} : exp u = v -> exp m = x -> exp (u + number c * m) = v * power x c.
Proof. intros <- <-. rewrite power_pos, exp_plus, number_is by apply exp_pos. unfold Rpower.
  now rewrite ln_exp. Qed.
Lemma exp_of_ln {x} : has s_gt x -> exp (ln x) = x. Proof. rewrite gt_iff. apply exp_ln. Qed.
Lemma ln_step a {u v x l} :
  has s_gt u -> has s_gt x -> ln u = v -> ln x = l -> ln (u * power x a) = v + number a * l.
Proof.
  rewrite !gt_iff. intros U X <- <-. rewrite power_pos, ln_mult, number_is by (easy || apply exp_pos).
  unfold Rpower. now rewrite ln_exp.
Qed.

Lemma power_of_one k : power 1 k = 1.
Proof. rewrite power_pos by lra. unfold Rpower. now rewrite ln_1, Rmult_0_r, exp_0. Qed.
Lemma power_of_zero k : negb (Qnum k =? 0)%Z = true -> power 0 k = 0.
Proof. intro. apply power_zero. lia. Qed.
Lemma power_power x a k :
  0 <= x -> Qnum a <> 0%Z -> Qnum k <> 0%Z -> power (power x a) k = power x (Qred (a * k)).
Proof.
  intros [X| <-] A K.
  - rewrite !(power_pos x), power_pos, Rpower_mult, Q2R_red, Q2R_mult; easy || apply exp_pos.
  - rewrite !power_zero; try easy. generalize (red_sign (a * k)). cbn [Qnum Qmult]. nia.
Qed.
Lemma root_step a k {u v x} : has s_ge u -> has s_ge x -> power u k = v ->
  negb (Qnum a * Qnum k =? 0)%Z = true -> power (u * power x a) k = v * power x (Qred (a * k)).
Proof.
  intros U X <- N. assert (P : 0 <= power x a).
  { apply ge_iff, (has_weaken _ (has_power a X)). unfold s_power.
  destruct (Qden a), (Qnum a); try easy; now destruct Z.even. }
  plain_signs. rewrite <- power_power by (easy || lia). destruct U as [U| <-], P as [P| <-];
    rewrite ?Rmult_0_l, ?Rmult_0_r, ?power_zero by lia; try ring.
  rewrite !(power_pos _ k), Rpower_mult_distr; easy || nra.
Qed.
Lemma inverse_of x y : x * y = 1 -> power x (-1) = y.
Proof. intro H. rewrite <- inverse_is. assert (x <> 0) by nra. apply (Rmult_eq_reg_l x); [|easy].
  now rewrite Rinv_r. Qed.
Lemma inverse_power x p : power x (Zneg p # 1) = power x (-1) ^ Pos.to_nat p.
Proof. now rewrite <- inverse_is, pow_inv. Qed.
Lemma product_power x y k : power (x * y) (k # 1) = power x (k # 1) * power y (k # 1).
Proof. apply powerRZ_mult. Qed.
Lemma whole_power x a k : power (power x (a # 1)) (k # 1) = power x (a * k # 1).
Proof.
  unfold power. cbn [Qden Qnum].
  destruct a, k; cbn [powerRZ Z.mul]; now rewrite ?pow1, ?Pos2Nat.inj_mul, ?pow_mult, ?pow_inv, ?Rinv_inv,
    ?Rinv_1.
Qed.
Lemma factor_nonzero u x a : has s_ne (u * power x a) -> negb (Qnum a =? 0)%Z = true -> has s_ne x.
Proof. plain_signs. intros H A ->. rewrite power_of_zero in H by easy. lra. Qed.

Lemma sign_is_unit x : is_of Unit (sign x). Proof. cbn. by_cases. Qed.
Lemma indicator_is_bit P : is_of Bit (indicator P). Proof. cbn. by_cases. Qed.
Lemma sign_above {x} : has s_gt x -> sign x = 1. Proof. by_cases. Qed.
Lemma sign_below {x} : has s_le x -> sign x = -1. Proof. by_cases. Qed.
Lemma sign_scaled c y {x} : has s_gt c -> x = c * y -> sign x = sign y. Proof. intros H ->. by_cases. Qed.
Lemma abs_above {x} : has s_ge x -> Rabs x = x. Proof. by_cases. Qed.
Lemma abs_below {x} : has s_le x -> Rabs x = - x. Proof. by_cases. Qed.
Lemma abs_is x : Rabs x = sign x * x. Proof. by_cases. Qed.
Lemma abs_turned x : Rabs x = Rabs (- x). Proof. by_cases. Qed.
Lemma max_is x y : Rmax x y = (x + y + Rabs (x - y)) / 2. Proof. by_cases. Qed.
Lemma xlogx_zero {x} : has s_eq x -> xlogx x = 0. Proof. intros ->%eq_iff. apply Rmult_0_l. Qed.
Lemma sin_turned x : sin x = - sin (- x). Proof. rewrite sin_neg. ring. Qed.
Lemma cos_turned x : cos x = cos (- x). Proof. now rewrite cos_neg. Qed.

Lemma sin_quarter : sin (1 / 2 * PI) = 1. Proof. rewrite <- sin_PI2 at 2. f_equal. lra. Qed.
Lemma cos_quarter : cos (1 / 2 * PI) = 0. Proof. rewrite <- cos_PI2. f_equal. lra. Qed.
Lemma sin_squared x : sin x ^ 2 = 1 - cos x ^ 2. Proof. generalize (sin2_cos2 x). unfold Rsqr. lra. Qed.

Lemma below_max_left y {a x} : a <= x -> a <= Rmax x y. Proof. by_cases. Qed.
Lemma below_max_right x {a y} : a <= y -> a <= Rmax x y. Proof. by_cases. Qed.
Lemma max_below {x y a} : x <= a -> y <= a -> Rmax x y <= a. Proof. by_cases. Qed.
Lemma below_by x y : has s_le (x - y) -> x <= y. Proof. by_cases. Qed.
Lemma above_by x y : has s_ge (y - x) -> x <= y. Proof. by_cases. Qed.
Lemma below_below {x y z} : x <= y -> y <= z -> x <= z. Proof. lra. Qed.
Lemma both_below {x y} : x <= y -> y <= x -> x = y. Proof. lra. Qed.

(* The checker's rules known, zero, tangent and signed. *)
Lemma rule_known {s x} : has s x -> has s x. Proof. easy. Qed.
Lemma rule_zero {x} : has s_eq x -> has s_eq x. Proof. easy. Qed.
Lemma rule_tangent {s t} : has s t -> has (s_abs s) (exp t - 1 - t).
Proof.
  intro H. destruct (Req_dec t 0) as [->|N]; [rewrite exp_0; by_table|].
  generalize (exp_ineq1 t N). generalize (exp t). by_table.
Qed.
Lemma rule_signed {s x} : has s x -> has (s_abs s) (sign x * x).
Proof. rewrite <- abs_is. apply has_abs. Qed.
