(* The functions t ↦ p(t·s), with p(x) = eˣ/(2 + eˣ), are linearly independent on t ≠ 0.
   The proof compares their rates of decay at the two infinities, and takes no derivative. *)
From Coq Require Import Lra Classical.
From Coquelicot Require Import Rbar Hierarchy Continuity.
Require Import Definitions Sums Mixtures.

Definition p (x : R) : R := exp x / (2 + exp x).

Notation tends f limit := (is_lim f p_infty (Finite limit)).

(* The limit of p(t·s) as t → +∞. *)
Definition p_limit (s : R) : R := if Rlt_dec 0 s then 1 else if Rlt_dec s 0 then 0 else 1 / 3.

Lemma decay a : a <= 0 -> tends (fun t => exp (t * a)) (delta a 0).
Proof.
  intro Ha. by_cases.
  - apply (is_lim_ext (fun _ => 1)), is_lim_const. intro. subst. now rewrite Rmult_0_r, exp_0.
  - apply is_lim_spec. intros [eps positive]. exists (ln eps / a). intros t Ht. simpl.
    rewrite Rminus_0_r, Rabs_pos_eq by apply Rlt_le, exp_pos.
    rewrite <- (exp_ln eps positive). apply exp_increasing.
    replace (ln eps) with (ln eps / a * a) by (field; lra). nra.
Qed.

Lemma decay_ratio k a m n b : a <= 0 -> b < 0 -> m <> 0 ->
  tends (fun t => k * exp (t * a) / (m + n * exp (t * b))) (k * delta a 0 / m).
Proof.
  intros Ha Hb Hm. replace m with (m + n * delta b 0) at 1 by by_cases.
  apply (is_lim_div _ _ _ (k * delta a 0) (m + n * delta b 0)); try easy.
  - apply (is_lim_scal_l _ k _ (delta a 0)), decay, Ha.
  - apply is_lim_plus'; [apply is_lim_const|]. apply (is_lim_scal_l _ n _ (delta b 0)), decay. lra.
  - intros [= E]. revert E. by_cases.
Qed.

(* Magnified by e^(rt), the distance of p(t·s) from its limit tends to -2 if s = r, to 1/2 if s = -r,
   and to 0 for any steeper slope. *)
Definition rate (r s : R) : R := if Req_EM_T s 0 then 0 else -2 * delta s r + / 2 * delta s (- r).

Lemma magnified_tail r s : 0 <= r -> s = 0 \/ r <= Rabs s ->
  tends (fun t => exp (t * r) * (p (t * s) - p_limit s)) (rate r s).
Proof.
  intros Hr Hs. unfold rate, p, p_limit. destruct (Rtotal_order s 0) as [sign | [-> | sign]].
  - rewrite Rabs_left in Hs by lra.
    replace (if Req_EM_T s 0 then _ else _) with (1 * delta (r + s) 0 / 2) by by_cases.
    eapply is_lim_ext; [|apply (decay_ratio 1 (r + s) 2 1 s); lra].
    intro t. cbv beta. rewrite Rmult_plus_distr_l, exp_plus.
    pose proof (exp_pos (t * s)). by_cases. field. lra.
  - by_cases. eapply is_lim_ext, is_lim_const. intro. cbv beta. rewrite Rmult_0_r, exp_0. field.
  - rewrite Rabs_pos_eq in Hs by lra.
    replace (if Req_EM_T s 0 then _ else _) with (-2 * delta (r + - s) 0 / 1) by by_cases.
    eapply is_lim_ext; [|apply (decay_ratio (-2) (r + - s) 1 2 (- s)); lra].
    intro t. cbv beta. rewrite Rmult_plus_distr_l, exp_plus, <- Ropp_mult_distr_r, exp_Ropp.
    pose proof (exp_pos (t * s)). by_cases. field. lra.
Qed.

(* Terms of total weight zero need not converge. *)
Lemma mix_limit l f g k : (forall s, weight l s <> 0 -> tends (fun t => f t s) (g s)) ->
  (forall t, 0 < t -> mix l (f t) = k) -> mix l g = k.
Proof.
  intros converges constant. set (f' t s := if Req_EM_T (weight l s) 0 then g s else f t s).
  assert (L : forall terms, tends (fun t => mix terms (f' t)) (mix terms g)).
  { unfold mix. induction terms as [|[c s] terms IH]; simpl; [apply is_lim_const|].
    apply is_lim_plus'; [|easy]. apply (is_lim_scal_l _ c _ (g s)).
    unfold f'. destruct Req_EM_T; [apply is_lim_const | auto]. }
  specialize (L l). apply (is_lim_ext_loc _ (fun _ => k)), is_lim_unique in L.
  - rewrite Lim_const in L. now injection L.
  - exists 0. intros t Ht. rewrite <- (constant t Ht). apply mix_ext. intros. unfold f'. now by_cases.
Qed.

(* If r is the least steep slope but zero, t → +∞ gives one equation for the weights at r and -r. *)
Lemma least_slope_equation l r : 0 < r -> (forall t, 0 < t -> mix l (fun s => p (t * s)) = 0) ->
  (forall s, weight l s <> 0 -> s = 0 \/ r <= Rabs s) -> -2 * weight l r + / 2 * weight l (- r) = 0.
Proof.
  intros Hr zero least.
  assert (magnified : forall k t, 0 < t ->
    mix l (fun s => exp (t * k) * (p (t * s) - p_limit s)) = - exp (t * k) * mix l p_limit).
  { intros k t Ht.
    rewrite (mix_ext l _ (fun s => exp (t * k) * p (t * s) + - exp (t * k) * p_limit s)) by (intros; ring).
    rewrite mix_linear, zero by easy. ring. }
  assert (limit : mix l (rate 0) = - mix l p_limit).
  { eapply mix_limit; [intros; apply magnified_tail; [lra | right; apply Rabs_pos]|].
    intros. cbv beta. rewrite magnified, Rmult_0_r, exp_0 by easy. ring. }
  unfold mix at 1 in limit. rewrite sum_zero in limit by (intros; unfold rate; by_cases).
  unfold weight. rewrite <- mix_linear, (mix_ext l _ (rate r)) by (intros; unfold rate; by_cases).
  eapply mix_limit; [intros; apply magnified_tail; [lra | auto]|].
  intros. cbv beta. rewrite magnified by easy. nra.
Qed.

(* t → -∞ gives a second one, and the two have no solution but zero. *)
Lemma least_slope_vanishes l r : 0 < r -> (forall t, t <> 0 -> mix l (fun s => p (t * s)) = 0) ->
  (forall s, weight l s <> 0 -> s = 0 \/ r <= Rabs s) -> weight l r = 0 /\ weight l (- r) = 0.
Proof.
  intros Hr zero least. set (mirror := map (fun term : R * R => (fst term, - snd term)) l).
  assert (mirrored : forall s, weight mirror s = weight l (- s)).
  { intro. unfold weight, mix, mirror. rewrite sum_map. apply sum_ext. intros. simpl. by_cases. }
  assert (forward : -2 * weight l r + / 2 * weight l (- r) = 0).
  { apply least_slope_equation; try easy. intros. apply zero. lra. }
  assert (backward : -2 * weight mirror r + / 2 * weight mirror (- r) = 0).
  { apply least_slope_equation; [easy | |].
    - intros t Ht. rewrite <- (zero (- t)) by lra. unfold mix, mirror. rewrite sum_map.
      apply sum_ext. intros. simpl. do 2 f_equal. ring.
    - intro s. rewrite mirrored, <- (Rabs_Ropp s). intros [|]%least; lra. }
  rewrite !mirrored, Ropp_involutive in backward. lra.
Qed.

Lemma none_or_least (P : R -> Prop) l :
  (forall s, In s l -> ~ P s) \/ exists r, P r /\ forall s, In s l -> P s -> Rabs r <= Rabs s.
Proof.
  induction l as [|a l [IH | (b & Pb & IH)]]; [now left | |]; destruct (classic (P a)).
  - right. exists a. split; auto. intros s [-> | Hs] Ps; [lra | now destruct (IH s)].
  - left. intros s [<- | Hs]; auto.
  - right. destruct (Rle_dec (Rabs a) (Rabs b)); [exists a | exists b]; split; auto;
      intros s [-> | Hs] Ps; try specialize (IH s Hs Ps); lra.
  - right. exists b. split; auto. intros s [-> | Hs] Ps; [easy | auto].
Qed.

Lemma independent l : (forall t, t <> 0 -> mix l (fun s => p (t * s)) = 0) -> forall s, weight l s = 0.
Proof.
  intro zero. assert (sloped : forall s, s <> 0 -> weight l s = 0).
  { destruct (none_or_least (fun s => s <> 0 /\ weight l s <> 0) (map snd l))
      as [none | (r & [Hr Wr] & least)].
    - intros s Hs. apply NNPP. intro N. apply (none s); auto using weight_present.
    - destruct (least_slope_vanishes l (Rabs r)) as [E E']; auto using Rabs_pos_lt.
      + intros s Ws. destruct (Req_dec s 0); auto using weight_present.
      + revert E E'. unfold Rabs. destruct Rcase_abs; now rewrite ?Ropp_involutive. }
  intro s. destruct (Req_dec s 0) as [-> |]; [|auto].
  specialize (zero 1 R1_neq_R0). rewrite (mix_single l _ 0) in zero.
  - unfold p in zero. rewrite Rmult_0_r, exp_0 in zero. lra.
  - intros s Ws Hs. now destruct Ws; auto.
Qed.
