(* The model of the manual's first page: its check values, and directions that suit it. *)
From Coq Require Import Lra Lia.
Require Import Schedule.

(* Softmax in base b is softmax in base e with every W multiplied by k = ln b. *)
Definition example (k : R) : list head :=
  [Head (map (scale k) [[1; 0]; [2; -1]]) [1; 2]; Head (map (scale k) [[0; 1]; [-1; 1]]) [3; -1]].
Definition tokens : matrix := [[1; 0]; [0; 1]; [1; 1]].

Lemma closed_form k :
  attention (example k) tokens = / 2 + 3 / 2 * / (2 * exp (- k) + 1) + 7 * / (exp (- k) + 2).
Proof.
  unfold attention, logit, value. simpl. rewrite exp_Ropp. pose proof (exp_pos k) as positive.
  pose proof (exp_plus k k) as square. remember (exp k) as b eqn:base in *.
  repeat match goal with |- context [exp ?x] =>
    first [ replace (exp x) with 1 by (rewrite <- exp_0 at 1; f_equal; ring)
          | replace (exp x) with b by (rewrite base; f_equal; ring)
          | replace (exp x) with (b * b) by (rewrite <- square; f_equal; ring) ] end.
  field. repeat split; nra.
Qed.

Lemma value_in_base_2 : attention (example (ln 2)) tokens = 81 / 20.
Proof. rewrite closed_form, exp_Ropp, exp_ln by lra. field. Qed.

(* Factorials in binary, since 30! in unary does not fit in memory. *)
Fixpoint factorial (n : nat) : Z := match n with O => 1 | S k => Z.of_nat n * factorial k end.

Lemma factorial_fact n : IZR (factorial n) = INR (fact n).
Proof.
  induction n; [easy|]. rewrite fact_simpl, mult_INR, <- IHn, INR_IZR_INZ. apply mult_IZR.
Qed.

(* The series of 1/e alternates, so its partial sums enclose it. *)
Lemma inverse_e_between n : let partial := sum_f_R0 (tg_alt (fun i => / IZR (factorial i))) in
  partial (S (2 * n)) <= exp (- (1)) <= partial (2 * n)%nat.
Proof.
  apply alternated_series_ineq.
  - intro i. rewrite !factorial_fact. apply Rinv_le_contravar, le_INR, fact_le; auto using INR_fact_lt_0.
  - eapply Un_cv_ext, (cv_speed_pow_fact 1). intro i. cbv beta. rewrite factorial_fact, pow1. lra.
  - unfold exp. destruct exist_exp as [limit series]. eapply Un_cv_ext, series. intro i.
    apply sum_eq. intros j _. unfold tg_alt. rewrite factorial_fact. apply Rmult_comm.
Qed.

Lemma value_in_base_e : Rabs (attention (example 1) tokens - 4.32040691490937104101051332738) <= 1e-29.
Proof.
  rewrite closed_form. generalize (inverse_e_between 15). generalize (exp (- (1))).
  cbv -[Rplus Rmult Ropp Rinv Rminus Rdiv Rle Rabs IZR Q2R]. intros y series.
  pose (low := 0.3678794411714423215955237701614). pose (high := 0.3678794411714423215955237701615).
  assert (bounds : low <= y <= high) by (unfold low, high; lra). clear series.
  assert (/ (2 * high + 1) <= / (2 * y + 1) <= / (2 * low + 1) /\ / (high + 2) <= / (y + 2) <= / (low + 2)).
  { unfold low, high in *. repeat split; apply Rinv_le_contravar; lra. }
  apply Rabs_le. unfold low, high in *. lra.
Qed.

Lemma basis_of_plane a b c d : a * d - b * c <> 0 -> basis 2 [[a; b]; [c; d]].
Proof.
  intro regular. split; [repeat constructor|].
  intros [|x0 [|x1 [|]]] [|y0 [|y1 [|]]]; try easy. intros _ _ [= E F].
  assert (x0 = y0 /\ x1 = y1) as [-> ->]; [|easy]. split; apply (Rmult_eq_reg_l _ _ _) with (2 := regular).
  - apply (f_equal (Rmult d)) in E. apply (f_equal (Rmult b)) in F. lra.
  - apply (f_equal (Rmult c)) in E. apply (f_equal (Rmult a)) in F. lra.
Qed.

Ltac each_member := repeat match goal with
  | H : _ \/ _ |- _ => destruct H
  | H : False |- _ => destruct H
  | H : (_, _) = (_, _) |- _ => injection H as <- <-
  end; subst.

Lemma example_directions : suitable 2 (example 1) [[1; 0]; [1; 1]] [[1; 0]; [3; 1]].
Proof.
  split; try (apply basis_of_plane; lra).
  - simpl. intros. each_member; split; unfold logit, value; simpl.
    all: try (repeat constructor; simpl; lra).
    all: intros; each_member; simpl; lra.
  - unfold no_false_match, logit. simpl. intros. each_member; try reflexivity; simpl in *; lra.
  - unfold no_false_match, logit. simpl. intros. each_member; try reflexivity; simpl in *; lra.
Qed.

Lemma example_model : model 2 (example 1).
Proof. intros h [<- | [<- | []]]; repeat constructor. Qed.

Lemma example_canonical : is_canonical (example 1).
Proof.
  split.
  - repeat constructor; [|easy]. intros [[= E] | []]. lra.
  - intros h [<- | [<- | []]]; exists 0%nat; simpl; lra.
Qed.
