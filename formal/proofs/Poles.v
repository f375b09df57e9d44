(* A sum of H simple fractions is determined by 2H of its values: the uniqueness in Lemma 4.2. *)
From Coq Require Import Lra Lia FinFun.
Require Import Definitions Sums Mixtures.

(* If Σ c·g(r)/(m + r) has at most n poles and vanishes at n places, every residue is zero.
   This is the regularity of a Cauchy matrix, by elimination: combining the equations at m0 and m
   removes one pole, and leaves a sum of the same form with another g. *)
Lemma residues_vanish l : (forall r, weight l r <> 0 -> 0 < r) ->
  forall poles places g, NoDup places -> Forall (Rlt 0) places -> (length poles <= length places)%nat ->
  (forall r, weight l r <> 0 -> g r <> 0 -> In r poles) ->
  (forall m, In m places -> mix l (fun r => g r / (m + r)) = 0) ->
  forall r, weight l r <> 0 -> g r = 0.
Proof.
  intro positive. induction poles as [|r0 poles IH]; intros places g distinct above enough listed zero.
  { intros r Hr. destruct (Req_dec (g r) 0); [easy | now destruct (listed r)]. }
  destruct places as [|m0 places]; [easy|].
  apply NoDup_cons_iff in distinct as [fresh distinct]. apply Forall_cons_iff in above as [Hm0 above].
  assert (reduced : forall r, weight l r <> 0 -> g r * (r0 - r) / (m0 + r) = 0).
  { apply (IH places); auto using le_S_n.
    - intros r Hr N. destruct (listed r Hr) as [-> | ]; [| |easy].
      + contradict N. rewrite N. lra.
      + destruct N. lra.
    - intros m Hm. assert (m0 <> m) by congruence.
      assert (0 < m) by now apply (proj1 (Forall_forall _ _) above).
      rewrite (mix_ext l _ (fun r => (r0 + m) / (m0 - m) * (g r / (m + r))
                                     + (r0 + m0) / (m - m0) * (g r / (m0 + r)))).
      + rewrite mix_linear, !zero by auto with datatypes. ring.
      + intros r Hr%positive. field. lra. }
  assert (others : forall r, weight l r <> 0 -> r <> r0 -> g r = 0).
  { intros r Hr N. pose proof (positive r Hr).
    replace (g r) with (g r * (r0 - r) / (m0 + r) * ((m0 + r) / (r0 - r))) by (field; lra).
    rewrite reduced by easy. ring. }
  intros r Hr. destruct (Req_dec r r0) as [-> | ]; [|auto].
  specialize (zero m0 (or_introl eq_refl)). rewrite (mix_single l _ r0) in zero.
  - apply Rmult_integral in zero as [E | ]; [|easy]. apply positive in Hr.
    replace (g r0) with (g r0 / (m0 + r0) * (m0 + r0)) by (field; lra). rewrite E. ring.
  - intros r Hw N. rewrite others by easy. lra.
Qed.

Lemma weights_agree n l l' : (length l + length l' <= n)%nat ->
  (forall c r, In (c, r) (l ++ l') -> 0 < r) ->
  (forall m, (1 <= m <= n)%nat -> mix l (fun r => r / (INR m + r)) = mix l' (fun r => r / (INR m + r))) ->
  forall r, weight l r = weight l' r.
Proof.
  intros enough above agree r. apply Rminus_diag_uniq. unfold weight. rewrite <- mix_minus.
  assert (positive : forall r, weight (minus l l') r <> 0 -> 0 < r).
  { intros s Hs%weight_present. rewrite points_minus, <- map_app in Hs.
    apply in_map_iff in Hs as ([c s'] & <- & Hs). eauto. }
  destruct (Req_dec (weight (minus l l') r) 0) as [| N]; [easy|].
  enough (r = 0) by (apply positive in N; lra).
  apply (residues_vanish _ positive (map snd (minus l l')) (map INR (seq 1 n)) (fun r => r));
    auto using weight_present.
  - apply Injective_map_NoDup, seq_NoDup. exact INR_eq.
  - apply Forall_map, Forall_forall. intros m Hm%in_seq. apply lt_0_INR. lia.
  - now rewrite points_minus, app_length, !map_length, seq_length.
  - intros x (m & <- & Hm%in_seq)%in_map_iff. rewrite mix_minus, agree by lia. ring.
Qed.

(* l' has weight at each of the points of l, and no room for any other. *)
Lemma same_pairs l l' : NoDup (map snd l) -> (forall c r, In (c, r) l -> c <> 0) ->
  (length l' <= length l)%nat -> (forall r, weight l r = weight l' r) -> Permutation l l'.
Proof.
  intros distinct nonzero fewer E.
  assert (points : incl (map snd l) (map snd l')).
  { intros r ([c s] & <- & Hin)%in_map_iff. apply weight_present. simpl.
    rewrite <- E, (weight_distinct l c); eauto. }
  assert (distinct' : NoDup (map snd l')).
  { apply (NoDup_incl_NoDup distinct); now rewrite ?map_length. }
  apply NoDup_Permutation_bis; [now apply (NoDup_map_inv snd) | easy |].
  intros [c r] Hin. pose proof (points _ (in_map snd _ _ Hin)) as ([c' r'] & Er & Hin')%in_map_iff.
  simpl in Er. subst r'.
  now rewrite <- (weight_distinct l c r), E, (weight_distinct l' c' r).
Qed.

Lemma poles_unique H l l' : (length l' <= length l <= H)%nat ->
  (forall c r, In (c, r) (l ++ l') -> 0 < r) -> NoDup (map snd l) -> (forall c r, In (c, r) l -> c <> 0) ->
  (forall m, (1 <= m <= 2 * H)%nat ->
     sum l (fun '(c, r) => c * r / (INR m + r)) = sum l' (fun '(c, r) => c * r / (INR m + r))) ->
  Permutation l l'.
Proof.
  intros lengths positive distinct nonzero agree. apply same_pairs; try easy.
  apply (weights_agree (2 * H)); [lia | easy |]. intros m Hm.
  assert (E : forall k, mix k (fun r => r / (INR m + r)) = sum k (fun '(c, r) => c * r / (INR m + r))).
  { intro k. apply sum_ext. intros [c r] _. simpl. lra. }
  rewrite !E. now apply agree.
Qed.
