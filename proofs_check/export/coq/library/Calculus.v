(* Continuity, derivatives, and the checker's rules line and limit. *)
From Coq Require Import Lra Lia List Qreals.
From Exactattn Require Import Definitions Signs Ring Functions Sums.
Local Open Scope R_scope.
Import ListNotations.

Definition continuous (f : R -> R) (t : R) : Prop := continuity_pt f t.
Definition slope (f : R -> R) (t d : R) : Prop := derivable_pt_lim f t d.

Lemma slope_continuous {f t d} : slope f t d -> continuous f t.
Proof. intro H. apply derivable_continuous_pt. now exists d. Qed.
Lemma slope_near f g a b {t d} :
  a < t < b -> (forall u, a < u < b -> f u = g u) -> slope g t d -> slope f t d.
Proof. intros T E. apply (derivable_pt_lim_locally_ext g f t a b d T). intros. symmetry. auto. Qed.
Lemma slope_equal {f t d e} : slope f t d -> d = e -> slope f t e. Proof. now intros ? <-. Qed.
Lemma slope_constant c t : slope (fun _ => c) t 0. Proof. apply derivable_pt_lim_const. Qed.
Lemma slope_self t : slope (fun t => t) t 1. Proof. apply derivable_pt_lim_id. Qed.

Section Slopes.
Context {f g : R -> R} {t d e : R} (F : slope f t d) (G : slope g t e).
Lemma slope_add : slope (fun t => f t + g t) t (d + e). Proof. now apply derivable_pt_lim_plus. Qed.
Lemma slope_mul : slope (fun t => f t * g t) t (d * g t + f t * e).
Proof. now apply derivable_pt_lim_mult. Qed.
Lemma slope_under h c : slope h (f t) c -> slope (fun t => h (f t)) t (c * d).
Proof. now apply derivable_pt_lim_comp. Qed.
End Slopes.

Lemma slope_exp x : slope exp x (exp x). Proof. apply derivable_pt_lim_exp. Qed.
Lemma slope_sin x : slope sin x (cos x). Proof. apply derivable_pt_lim_sin. Qed.
Lemma slope_cos x : slope cos x (- sin x). Proof. apply derivable_pt_lim_cos. Qed.
Lemma slope_ln {x} : has s_gt x -> slope ln x (power x (-1)).
Proof. rewrite gt_iff, <- inverse_is. apply derivable_pt_lim_ln. Qed.
Lemma slope_natural p x :
  slope (fun x => power x (Zpos p # 1)) x (IZR (Zpos p) * power x (Zpos p - 1 # 1)).
Proof.
  apply (slope_equal (derivable_pt_lim_pow x (Pos.to_nat p))).
  rewrite INR_IZR_INZ, positive_nat_Z, pow_powerRZ.
  unfold power. cbn [Qden Qnum]. do 2 f_equal. lia.
Qed.
Lemma slope_inverse p {x} : has s_ne x ->
  slope (fun x => power x (Zneg p # 1)) x (IZR (Zneg p) * power x (Zneg p - 1 # 1)).
Proof.
  intros X%ne_iff. pose proof (pow_nonzero x (Pos.to_nat p) X) as P.
  apply (slope_near _ (fun u => 1 / u ^ Pos.to_nat p) (x - 1) (x + 1)); [lra|intros; cbn; lra|].
  apply (slope_equal (derivable_pt_lim_div _ _ _ _ _ (slope_constant 1 x) (slope_natural p x) P)).
  unfold power, Rsqr, Z.sub. cbn [Qden Qnum]. rewrite !powerRZ_add by easy.
  change (IZR (Zneg p)) with (- IZR (Zpos p)). cbn [powerRZ Z.opp]. rewrite Pos2Nat.inj_1. now field.
Qed.
Lemma slope_root q {x} : has s_gt x -> slope (fun x => power x q) x (number q * power x (Qred (q - 1))).
Proof.
  intros X%gt_iff. apply (slope_near _ (fun x => Rpower x (Q2R q)) 0 (x + 1)); [lra|intros;
    now apply power_pos|].
  rewrite power_pos, number_is, Q2R_red, Q2R_minus, RMicromega.Q2R_1 by easy.
  now apply derivable_pt_lim_power.
Qed.
Lemma slope_sum n (f : R -> vector) t d :
  (forall i, (i < n)%nat -> slope (fun t => f t i) t (d i)) -> slope (fun t => sum n (f t)) t (sum n d).
Proof.
  intro H. induction n as [|[|n] IH]; [exact (slope_constant 0 t)|now apply H; lia|].
  apply (slope_add (IH ltac:(auto)) (H (S n) ltac:(lia))).
Qed.

Lemma continuous_near f g t r :
  0 < r -> (forall u, Rabs (u - t) < r -> g u = f u) -> continuous g t -> continuous f t.
Proof. apply continuity_pt_locally_ext. Qed.
Lemma continuous_constant c t : continuous (fun _ => c) t.
Proof. exact (slope_continuous (slope_constant c t)). Qed.
Lemma continuous_self t : continuous (fun t => t) t. Proof. exact (slope_continuous (slope_self t)). Qed.

Section Continuity.
Context {f g : R -> R} {t : R} (F : continuous f t) (G : continuous g t).
Lemma continuous_add : continuous (fun t => f t + g t) t. Proof. now apply continuity_pt_plus. Qed.
Lemma continuous_sub : continuous (fun t => f t - g t) t. Proof. now apply continuity_pt_minus. Qed.
Lemma continuous_mul : continuous (fun t => f t * g t) t. Proof. now apply continuity_pt_mult. Qed.
Lemma continuous_opp : continuous (fun t => - f t) t. Proof. now apply continuity_pt_opp. Qed.
Lemma continuous_inv : has s_ne (f t) -> continuous (fun t => / f t) t.
Proof. rewrite ne_iff. now apply continuity_pt_inv. Qed.
Lemma continuous_under h : continuous h (f t) -> continuous (fun t => h (f t)) t.
Proof. now apply continuity_pt_comp. Qed.
Lemma continuous_when P : continuous (fun t => when P (f t) (g t)) t.
Proof. unfold when. now destruct ClassicalDedekindReals.sig_not_dec. Qed.
End Continuity.

Lemma continuous_abs x : continuous Rabs x. Proof. apply Rcontinuity_abs. Qed.
Lemma continuous_max {f g t} : continuous f t -> continuous g t -> continuous (fun t => Rmax (f t) (g t)) t.
Proof.
  intros F G. eapply (continuous_near _ _ _ 1); [lra|intros; symmetry; apply max_is|].
  apply continuous_mul, continuous_constant.
  apply (continuous_add (continuous_add F G) (continuous_under (continuous_sub F G) _ (continuous_abs _))).
Qed.
Lemma continuous_sum n (f : R -> vector) t :
  (forall i, (i < n)%nat -> continuous (fun t => f t i) t) -> continuous (fun t => sum n (f t)) t.
Proof.
  intro H. induction n as [|[|n] IH]; [exact (continuous_constant 0 t)|now apply H; lia|].
  apply (continuous_add (IH ltac:(auto)) (H (S n) ltac:(lia))).
Qed.
Lemma continuous_maximum n (f : R -> vector) t :
  (forall i, (i < n)%nat -> continuous (fun t => f t i) t) -> continuous (fun t => maximum n (f t)) t.
Proof.
  intro H. induction n as [|[|n] IH]; [exact (continuous_constant 0 t)|now apply H; lia|].
  apply (continuous_max (IH ltac:(auto)) (H (S n) ltac:(lia))).
Qed.

(* Coq gives roots and x ln x the value 0 left of 0, so they are continuous at 0 from both sides. *)
Lemma continuous_at_zero f : (forall u, u <= 0 -> f u = 0) ->
  (forall e, 0 < e -> exists r, 0 < r /\ forall u, 0 < u < r -> Rabs (f u) < e) -> continuous f 0.
Proof.
  intros Z H e E. destruct (H e E) as (r & P & B). exists r. split; [easy|]. intros u [_ U]. cbn in *.
  unfold R_dist in *.
  rewrite (Z 0), Rminus_0_r in * by lra. destruct (Rlt_dec 0 u).
  - apply B. rewrite Rabs_pos_eq in U; lra.
  - rewrite Z, Rabs_R0; lra.
Qed.
Lemma continuous_root q {x} : has s_ge x -> (negb (is_whole q) && (0 <? Qnum q)%Z)%bool = true ->
  continuous (fun x => power x q) x.
Proof.
  intros [X%gt_iff| <-]%ge_iff [W P]%andb_prop; [exact (slope_continuous (slope_root q X))|].
  assert (Q : 0 < Q2R q) by (rewrite <- RMicromega.Q2R_0; apply Qlt_Rlt; unfold Qlt; cbn; lia).
  apply continuous_at_zero.
  - intros. unfold power, is_whole in *. destruct (Qden q); try easy; destruct Rlt_dec; lra.
  - intros e E. exists (Rpower e (/ Q2R q)). split; [apply exp_pos|]. intros u U.
    rewrite power_pos, Rabs_pos_eq by (easy || apply Rlt_le, exp_pos).
    rewrite <- (Rpower_1 e), <- (Rinv_l (Q2R q)), <- Rpower_mult by lra. now apply Rlt_Rpower_l.
Qed.
Lemma continuous_sqrt {x} : has s_ge x -> continuous sqrt x.
Proof. rewrite ge_iff. apply continuity_pt_sqrt. Qed.
Lemma ln_below x : 0 < x -> ln x <= x - 1.
Proof. intro X. generalize (exp_ineq1_le (ln x)). rewrite exp_ln; lra. Qed.
Lemma continuous_xlogx {x} : has s_ge x -> continuous xlogx x.
Proof.
  intros [X%gt_iff| <-]%ge_iff; [exact (continuous_mul (continuous_self x) (slope_continuous (slope_ln X)))|].
  apply continuous_at_zero; unfold xlogx.
  - intros. unfold ln. destruct Rlt_dec; [exfalso|]; lra.
  - intros e E. exists (Rmin 1 (e * e / 4)). split; [apply Rmin_pos; nra|]. intros u [U [L B]%Rmin_Rgt_l].
    pose proof (sqrt_lt_R0 u U) as S. rewrite <- (sqrt_sqrt u) in L, B |- * by lra. revert S L B.
    generalize (sqrt u). intros s S L B. rewrite ln_mult by easy.
    generalize (ln_below s S) (ln_below _ (Rinv_0_lt_compat s S)). rewrite ln_Rinv by easy. intros Up Down.
    assert (- (s * ln s) <= 1) by (generalize (Rinv_r s); nra).
    assert (s < 1 /\ s < e / 2) by (split; nra). assert (s * ln s <= 0) by nra. apply Rabs_def1; nra.
Qed.

Notation closed P := (forall t, has s_ge t -> has s_ge (1 - t) -> P t).
Notation open P := (forall t, has s_gt t -> has s_gt (1 - t) -> P t).

Lemma slope_inside f g {t d} :
  has s_gt t -> has s_gt (1 - t) -> open (fun t => f t = g t) -> slope g t d -> slope f t d.
Proof. intros A B E. plain_signs. apply (slope_near _ _ 0 1); [lra|]. intros. apply E; plain_signs; lra. Qed.

(* Each function is continuous on [0, 1] and has the next as its derivative inside.
   The last has the signs s there. *)
Inductive chain (s : signs) : (R -> R) -> list R -> Prop :=
| chain_end h : open (fun t => has s (h t)) -> chain s h []
| chain_link h g {starts} :
  closed (continuous h) -> open (fun t => slope h t (g t)) -> chain s g starts -> chain s h (h 0 :: starts).

Fixpoint taylor (k : nat) (starts : list R) (t : R) : R :=
  match starts with [] => 0 | c :: rest => c / INR (fact k) * t ^ k + taylor (S k) rest t end.
Fixpoint taylor_at_one (k : nat) (starts : list R) : R :=
  match starts with [] => 0 | c :: rest => c / IZR (Z.of_nat (fact k)) + taylor_at_one (S k) rest end.

Lemma taylor_slope starts t : forall k, slope (taylor (S k) starts) t (taylor k starts t).
Proof.
  induction starts as [|c rest IH]; intro k; [exact (slope_constant 0 t)|].
  apply (slope_equal (slope_add (slope_mul (slope_constant (c / INR (fact (S k))) t) (derivable_pt_lim_pow t
    (S k))) (IH (S k)))).
  cbn [taylor pred]. rewrite fact_simpl, mult_INR. field. split; [apply INR_fact_neq_0|now apply not_0_INR].
Qed.
Lemma taylor_zero starts : forall k, taylor (S k) starts 0 = 0.
Proof. induction starts; intro; cbn [taylor pow]; rewrite ?IHstarts; ring. Qed.

Lemma remainder_step s h g starts : closed (continuous h) -> open (fun t => slope h t (g t)) ->
  open (fun t => has s (g t - taylor 0 starts t)) -> forall t, 0 < t <= 1 ->
    has s (h t - taylor 0 (h 0 :: starts) t).
Proof.
  intros C D S t T. pose (f u := h u - taylor 1 starts u).
  assert (F : forall u, 0 < u < t -> slope f u (g u - taylor 0 starts u)).
  { intros u U. apply derivable_pt_lim_minus; [apply D; plain_signs; lra|apply taylor_slope]. }
  destruct (MVT f id 0 t (fun u U => exist _ _ (F u U)) (fun u _ => derivable_pt_id u)) as (u & U & E).
  - easy.
  - intros u U. apply continuous_sub; [apply C; plain_signs;
    lra|exact (slope_continuous (taylor_slope _ _ _))].
  - intros u _. apply continuous_self.
  - rewrite derive_pt_id in E. unfold f, id in E. cbn [derive_pt proj1_sig] in E. rewrite taylor_zero in E.
    apply (@has_equal _ _ (t * (g u - taylor 0 starts u))); [cbn [taylor fact INR pow]; lra|].
    apply has_scaled, S; plain_signs; lra.
Qed.
Lemma remainder s h starts : chain s h starts -> open (fun t => has s (h t - taylor 0 starts t)).
Proof.
  induction 1; intros t A B; [cbn; rewrite Rminus_0_r; auto|]. eapply remainder_step; eauto. plain_signs. lra.
Qed.
Lemma rule_line {s h c starts} : chain s h (c :: starts) -> has s (h 1 - taylor_at_one 0 (c :: starts)).
Proof.
  assert (E : forall l k, taylor_at_one k l = taylor k l 1).
  { induction l; intro k; cbn [taylor taylor_at_one]; [easy|]. now rewrite IHl, pow1, Rmult_1_r, INR_IZR_INZ.
  }
  rewrite E. inversion 1. eapply remainder_step; eauto using remainder. lra.
Qed.

Lemma rule_limit s h : closed (continuous h) -> open (fun t => has s (h t)) -> has (s_join s s_eq) (h 0).
Proof.
  intros C S. destruct (Req_dec (h 0) 0) as [->|N]; [clear C S; by_table|].
  destruct (C 0 ltac:(plain_signs; lra) ltac:(plain_signs; lra) _ (Rabs_pos_lt _ N)) as (r & P & B).
  pose (t := Rmin r 1 / 2). assert (0 < t < 1 /\ t < r) by (unfold t, Rmin; destruct Rle_dec; lra).
  assert (A : Rabs (h t - h 0) < Rabs (h 0)).
  { apply B. repeat split; [lra|]. cbn. unfold R_dist. rewrite Rabs_pos_eq; lra. }
  assert (T : has s (h t)) by (apply S; plain_signs; lra). clear C S B. revert N A T. generalize (h t) (h 0).
  intros a b. unfold Rabs. do 2 destruct Rcase_abs; by_table.
Qed.
