(* Inputs of three tokens determine the canonical form (Proposition 3.1), and inputs of two do not. *)
From Coq Require Import Lra Classical.
Require Import Definitions Sums Vectors Response Mixtures Independence Generic.

Definition slopes (M : list head) (u q : vector) : mixture := map (fun h => (value h u, logit h u q)) M.

Lemma three_tokens M u q t :
  attention M [line q u t; q; q] = attention M [q] + t * mix (slopes M u q) (fun s => p (t * s)).
Proof.
  etransitivity; [apply (response M (scale t u) q 2); auto|]. f_equal. unfold mix, slopes.
  rewrite sum_map, <- sum_scale. apply sum_ext. intros h _. autorewrite with linear.
  unfold p. simpl. replace (1 + 1) with 2; lra.
Qed.

(* Along the line [q + t·u, q, q], the heads with one slope have the same total value in both models. *)
Lemma slopes_agree d M M' u q : (forall X, shape 3 d X -> attention M X = attention M' X) ->
  length u = d -> length q = d -> forall s, weight (slopes M u q) s = weight (slopes M' u q) s.
Proof.
  intros agree Lu Lq s. apply Rminus_diag_uniq. unfold weight. rewrite <- mix_minus.
  apply independent. intros t Ht. rewrite mix_minus.
  assert (E : forall t, attention M [line q u t; q; q] = attention M' [line q u t; q; q]).
  { intro. apply agree. repeat constructor; auto using line_length. }
  generalize (E 0), (E t). rewrite !three_tokens. intros. apply (Rmult_eq_reg_l t); lra.
Qed.

(* uᵀ times the sum of v_h over the heads with W_h = A. *)
Definition merged (M : list head) (A : matrix) (u : vector) : R :=
  sum M (fun h => if equal_matrices (W h) A then value h u else 0).

Lemma merged_line M A x y t : merged M A (line x y t) = merged M A x + t * merged M A y.
Proof.
  unfold merged, line. rewrite <- sum_scale, <- sum_plus. apply sum_ext. intros.
  destruct equal_matrices; autorewrite with linear; ring.
Qed.

Lemma merged_axis d M A i : model d M -> merged M A (axis d i) = canonical M A i.
Proof. intro HM. apply sum_ext. intros h Hh. unfold value. rewrite dot_axis; auto. now apply HM. Qed.

Lemma merged_weight M g u q : (forall h, In h M -> logit h u q = logit g u q -> W h = W g) ->
  merged M (W g) u = weight (slopes M u q) (logit g u q).
Proof.
  intro alone. unfold weight, mix, slopes. rewrite sum_map. apply sum_ext. intros h Hh. simpl.
  destruct equal_matrices as [E | N].
  - unfold logit. rewrite E. by_cases.
  - by_cases. now destruct N; auto.
Qed.

(* Were the merged v different at W_g, some (u, q) would show that and give W_g a slope of its own. *)
Lemma identifiable d M M' : model d M -> model d M' ->
  (forall X, shape 3 d X -> attention M X = attention M' X) ->
  forall A i, canonical M A i = canonical M' A i.
Proof.
  intros HM HM' agree A i.
  destruct (classic (exists g, In g (M ++ M') /\ W g = A)) as [(g & Hg & <-) | absent].
  - apply NNPP. intro differ. set (gap u := merged M (W g) u - merged M' (W g) u).
    destruct (separate d (M ++ M') (fun u => gap u <> 0) (fun _ => True))
      as (u & q & Lu & Lq & shown & _ & alone).
    + intros h [|]%in_app_or; auto.
    + apply generic_linear; unfold gap.
      * intros. rewrite !merged_line. ring.
      * exists (axis d i). rewrite axis_length, !merged_axis by easy. split; [easy | lra].
    + apply generic_true.
    + apply shown, Rminus_diag_eq. rewrite !(merged_weight _ g u q) by auto with datatypes.
      now apply (slopes_agree d).
  - unfold canonical. rewrite !sum_zero; [easy | |]; intros h Hh; destruct equal_matrices; try easy;
      destruct absent; exists h; auto with datatypes.
Qed.

(* With two tokens, the weights under W and under -W add up to one. *)
Lemma mirrored_heads x y :
  attention [Head [[1]] [1]; Head [[-1]] [1]] [[x]; [y]] = attention [Head [[0]] [2]] [[x]; [y]].
Proof.
  unfold attention, logit, value. simpl. rewrite !Rplus_0_r, !Rmult_0_l, !Rmult_0_r, !Rmult_1_l, exp_0.
  replace (x * (-1 * y)) with (- (x * y)) by ring. replace (y * (-1 * y)) with (- (y * y)) by ring.
  rewrite !exp_Ropp. pose proof (exp_pos (x * y)). pose proof (exp_pos (y * y)). field. lra.
Qed.

Lemma two_tokens_tie :
  let M := [Head [[1]] [1]; Head [[-1]] [1]] in let M' := [Head [[0]] [2]] in
  model 1 M /\ model 1 M' /\ (forall X, shape 2 1 X -> attention M X = attention M' X)
  /\ canonical M [[0]] 0 <> canonical M' [[0]] 0.
Proof.
  split; [|split; [|split]].
  - intros h [<- | [<- | []]]; repeat constructor.
  - intros h [<- | []]; repeat constructor.
  - intros [|x [|y [|]]] S; try now destruct S.
    assert (length x = 1 /\ length y = 1)%nat as [Lx Ly] by (split; apply (row_length S); simpl; auto).
    destruct x as [|x [|]], y as [|y [|]]; try easy. apply mirrored_heads.
  - unfold canonical. cbn [sum W v nth].
    destruct (equal_matrices [[1]]) as [[= ?] | _]; [lra|].
    destruct (equal_matrices [[-1]]) as [[= ?] | _]; [lra|].
    destruct equal_matrices; [lra | easy].
Qed.
