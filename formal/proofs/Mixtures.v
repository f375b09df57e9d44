(* Sums Σ c·f(s) over a list of pairs (c, s), in which a point s may repeat.
   Such a sum depends only on the total weight at each point. *)
From Coq Require Import Lra Classical.
Require Import Definitions Sums.

Definition mixture := list (R * R).
Definition mix (l : mixture) (f : R -> R) : R := sum l (fun p => fst p * f (snd p)).
Definition delta (a b : R) : R := if Req_EM_T a b then 1 else 0.
Definition weight (l : mixture) (a : R) : R := mix l (fun s => delta s a).
Definition minus (l l' : mixture) : mixture := l ++ map (fun p => (- fst p, snd p)) l'.

(* Splits on every comparison in the goal, and closes the cases that are linear arithmetic. *)
Ltac by_cases := unfold delta; repeat destruct Req_EM_T; repeat destruct Rlt_dec; try lra.

Lemma mix_linear l a b f g : mix l (fun s => a * f s + b * g s) = a * mix l f + b * mix l g.
Proof. unfold mix. induction l; simpl; lra. Qed.

Lemma mix_minus l l' f : mix (minus l l') f = mix l f - mix l' f.
Proof. unfold mix, minus. rewrite sum_app, sum_map. induction l'; simpl in *; lra. Qed.

Lemma points_minus l l' : map snd (minus l l') = map snd l ++ map snd l'.
Proof. unfold minus. now rewrite map_app, map_map. Qed.

Lemma weight_absent l a : ~ In a (map snd l) -> weight l a = 0.
Proof. intro N. apply sum_zero. intros p Hp. by_cases. subst. destruct N. now apply in_map. Qed.

Lemma weight_present l a : weight l a <> 0 -> In a (map snd l).
Proof. intro N. apply NNPP. auto using weight_absent. Qed.

Lemma weight_distinct l c s : NoDup (map snd l) -> In (c, s) l -> weight l s = c.
Proof.
  induction l as [|p l IH]; [easy|]. simpl. intros [fresh N]%NoDup_cons_iff Hin.
  change (fst p * delta (snd p) s + weight l s = c). destruct Hin as [-> | Hin].
  - rewrite weight_absent by easy. simpl. by_cases.
  - rewrite IH by easy. by_cases. destruct fresh. apply in_map_iff. now exists (c, s).
Qed.

Lemma mix_merged l f : mix l f = sum (nodup Req_EM_T (map snd l)) (fun a => f a * weight l a).
Proof.
  set (points := nodup _ _).
  transitivity (sum l (fun p => sum points (fun a => f a * (fst p * delta (snd p) a)))).
  - apply sum_ext. intros p Hp.
    rewrite <- (weight_distinct (map (fun a => (f a, a)) points) (f (snd p)) (snd p)).
    + unfold weight, mix. rewrite sum_map, <- sum_scale. apply sum_ext. intros. simpl. by_cases.
    + rewrite map_map, map_id. apply NoDup_nodup.
    + now apply (in_map (fun a => (f a, a))), nodup_In, in_map.
  - rewrite sum_swap. apply sum_ext. intros. apply sum_scale.
Qed.

Lemma mix_ext l f g : (forall a, weight l a <> 0 -> f a = g a) -> mix l f = mix l g.
Proof.
  intro E. rewrite (mix_merged l f), (mix_merged l g). apply sum_ext. intros a _.
  destruct (Req_dec (weight l a) 0) as [-> | N]; [ring | now rewrite E].
Qed.

Lemma mix_single l f b : (forall a, weight l a <> 0 -> a <> b -> f a = 0) -> mix l f = f b * weight l b.
Proof.
  intro E. rewrite (mix_ext l f (fun s => f b * delta s b + 0 * f s)).
  - rewrite (mix_linear l _ _ (fun s => delta s b) f). unfold weight. ring.
  - intros a Ha. by_cases; [subst | rewrite (E a) by easy]; ring.
Qed.
