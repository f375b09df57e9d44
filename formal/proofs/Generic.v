(* Finitely many conditions "this linear function is not zero" can be met at once,
   by going far enough along a line. *)
From Coq Require Import Lra Classical.
Require Import Schedule Vectors.

Definition eventually (P : R -> Prop) : Prop := exists T, forall t, T < t -> P t.

Lemma eventually_some P : eventually P -> exists t, P t.
Proof. intros [T HT]. exists (T + 1). apply HT. lra. Qed.

Lemma eventually_weaken (P Q : R -> Prop) : eventually P -> (forall t, P t -> Q t) -> eventually Q.
Proof. intros [T HT] PQ. exists T. auto. Qed.

Lemma eventually_and P Q : eventually P -> eventually Q -> eventually (fun t => P t /\ Q t).
Proof. intros [S HS] [T HT]. exists (Rmax S T). intros t [? ?]%Rmax_Rlt. auto. Qed.

Lemma eventually_all {I} (l : list I) P : (forall i, In i l -> eventually (P i)) ->
  eventually (fun t => forall i, In i l -> P i t).
Proof.
  induction l as [|a l IH]; intro each; [now exists 0|].
  eapply eventually_weaken; [apply eventually_and; [apply (each a) | apply IH]; auto with datatypes|].
  intros t [first rest] i [<- | Hi]; auto.
Qed.

Lemma eventually_nonzero a b : a <> 0 \/ b <> 0 -> eventually (fun t => a + t * b <> 0).
Proof.
  intro N. exists (- a / b). intros t Ht E. destruct (Req_dec b 0); [subst; lra|].
  replace (- a) with (t * b) in Ht by lra. replace (t * b / b) with t in Ht by now field. lra.
Qed.

Definition line (x y : vector) (t : R) : vector := add x (scale t y).

Lemma line_length d x y t : length x = d -> length y = d -> length (line x y t) = d.
Proof. intros. apply add_length; now rewrite ?scale_length. Qed.

(* A generic condition holds somewhere, and far along x + t·y whenever it holds at x or at y. *)
Definition generic (d : nat) (P : vector -> Prop) : Prop :=
  (exists x, length x = d /\ P x) /\ forall x y, P x \/ P y -> eventually (fun t => P (line x y t)).

Lemma generic_ext d (P Q : vector -> Prop) : (forall x, P x <-> Q x) -> generic d P -> generic d Q.
Proof.
  intros E [(x & Lx & Px) far]. split; [exists x; now rewrite <- E|].
  intros y z Hyz. rewrite <- !E in Hyz. apply (eventually_weaken _ _ (far y z Hyz)). intro. apply E.
Qed.

Lemma generic_true d : generic d (fun _ => True).
Proof. split; [exists (axis d 0); auto using axis_length | now exists 0]. Qed.

Lemma generic_and d P Q : generic d P -> generic d Q -> generic d (fun x => P x /\ Q x).
Proof.
  intros [(x & Lx & Px) farP] [(y & Ly & Qy) farQ]. split.
  - destruct (eventually_some (fun t => P (line x y t) /\ Q (line x y t))) as [t Ht].
    + apply eventually_and; auto.
    + exists (line x y t). auto using line_length.
  - intros. apply eventually_and; [apply farP | apply farQ]; tauto.
Qed.

Lemma generic_if d (C : Prop) P : (C -> generic d P) -> generic d (fun x => C -> P x).
Proof.
  intro G. destruct (classic C).
  - apply (generic_ext d P); tauto.
  - apply (generic_ext d (fun _ => True)), generic_true. tauto.
Qed.

Lemma generic_all {I} d (l : list I) P : (forall i, In i l -> generic d (P i)) ->
  generic d (fun x => forall i, In i l -> P i x).
Proof.
  induction l as [|a l IH]; intro each.
  - now apply (generic_ext d (fun _ => True)), generic_true.
  - eapply generic_ext; [|apply generic_and; [apply (each a) | apply IH]; auto with datatypes].
    intro x. split; [intros [first rest] i [<- | Hi] |]; auto with datatypes.
Qed.

Lemma generic_linear d f : (forall x y t, f (line x y t) = f x + t * f y) ->
  (exists x, length x = d /\ f x <> 0) -> generic d (fun x => f x <> 0).
Proof.
  intros linear somewhere. split; [easy|]. intros x y N%eventually_nonzero.
  apply (eventually_weaken _ _ N). intro t. now rewrite linear.
Qed.

Lemma generic_dot d w i : length w = d -> nth i w 0 <> 0 -> generic d (fun x => dot x w <> 0).
Proof.
  intros Lw N. apply (generic_linear d (fun x => dot x w)).
  - intros. unfold line. now autorewrite with linear.
  - exists (axis d i). now rewrite axis_length, dot_axis.
Qed.

Lemma generic_query d g h : shape d d (W g) -> shape d d (W h) -> W g <> W h ->
  generic d (fun q => exists u, length u = d /\ logit g u q - logit h u q <> 0).
Proof.
  intros Sg Sh N. split.
  - apply NNPP. contradict N. apply (basis_matrix g h (axes_basis d) (axes_basis d) Sg Sh).
    intros u q (i & <- & _)%in_map_iff (j & <- & _)%in_map_iff. apply NNPP. contradict N.
    exists (axis d j). split; [apply axis_length|]. exists (axis d i). split; [apply axis_length | lra].
  - intros x y somewhere.
    assert (exists u, length u = d /\ (logit g u x - logit h u x <> 0 \/ logit g u y - logit h u y <> 0))
      as (u & Lu & far%eventually_nonzero) by (destruct somewhere as [(u & ? & ?) | (u & ? & ?)]; eauto).
    apply (eventually_weaken _ _ far). intros t Ht. exists u. split; [easy|].
    unfold line. autorewrite with linear. lra.
Qed.

(* Some (u, q) gives different logits to heads with different W, and meets any other generic conditions. *)
Lemma separate d M P Q : model d M -> generic d P -> generic d Q ->
  exists u q, length u = d /\ length q = d /\ P u /\ Q q
    /\ forall g h, In g M -> In h M -> logit g u q = logit h u q -> W g = W h.
Proof.
  intros HM GP GQ.
  assert (Gq : generic d (fun q => forall g, In g M -> forall h, In h M -> W g <> W h ->
                                   exists u, length u = d /\ logit g u q - logit h u q <> 0)).
  { apply generic_all. intros g Hg. apply generic_all. intros h Hh.
    apply generic_if, generic_query; now apply HM. }
  destruct (generic_and d _ _ GQ Gq) as [(q & Lq & Qq & Hq) _].
  assert (Gu : generic d (fun u => forall g, In g M -> forall h, In h M -> W g <> W h ->
                                   logit g u q - logit h u q <> 0)).
  { apply generic_all. intros g Hg. apply generic_all. intros h Hh. apply generic_if. intro N.
    apply (generic_linear d (fun u => logit g u q - logit h u q)); [|auto].
    intros. unfold line. autorewrite with linear. ring. }
  destruct (generic_and d _ _ GP Gu) as [(u & Lu & Pu & Hu) _].
  exists u, q. repeat split; try easy. intros g h Hg Hh E. apply NNPP. intro N.
  apply (Hu g Hg h Hh N). lra.
Qed.
