(* What the schedule holds, and how much of it. *)
From Coq Require Import Lia.
Require Import Schedule Vectors.
Local Open Scope nat_scope.

Lemma flat_map_length {A B} (f : A -> list B) n l :
  (forall a, length (f a) = n) -> length (flat_map f l) = length l * n.
Proof. intro E. induction l; simpl; now rewrite ?app_length, ?E, ?IHl. Qed.

Lemma probe_count d us qs : 1 <= d -> length us = d -> length qs = d ->
  length (probes us qs) + 1 = 2 * d ^ 2.
Proof.
  intros Hd Lu Lq. unfold probes. rewrite !app_length, !map_length, (flat_map_length _ (2 * d)).
  - destruct us, qs; simpl in *; nia.
  - intro. rewrite app_length, !map_length. lia.
Qed.

Lemma query_count d H us qs : 1 <= d -> length us = d -> length qs = d ->
  length (schedule H us qs) = 4 * H * d ^ 2 - 2 * H + 1.
Proof.
  intros Hd Lu Lq. unfold schedule. cbn [length]. rewrite (flat_map_length _ (2 * H)).
  - pose proof (probe_count d us qs Hd Lu Lq). nia.
  - intros [u q]. now rewrite map_length, seq_length.
Qed.

Inductive probed (us qs : matrix) : vector -> vector -> Prop :=
  | first_column u : In u us -> probed us qs u (hd [] qs)
  | row_bridge u : In u (tl us) -> probed us qs (add (hd [] us) u) (hd [] qs)
  | later_column u q : In u us -> In q (tl qs) -> probed us qs u q
  | column_bridge u q : In u us -> In q (tl qs) -> probed us qs u (add (hd [] qs) q).

Lemma in_probes us qs u q : In (u, q) (probes us qs) <-> probed us qs u q.
Proof.
  unfold probes. rewrite map_map, !in_app_iff, in_flat_map. setoid_rewrite in_app_iff.
  repeat setoid_rewrite in_map_iff. split.
  - intros [E | [E | (q' & Hq & [E | E])]]; destruct E as (u' & [= <- <-] & Hu); now constructor.
  - destruct 1; eauto 9.
Qed.

Lemma in_schedule H us qs X : In X (schedule H us qs) <->
  X = [hd [] qs] \/ exists u q m, probed us qs u q /\ 1 <= m <= 2 * H /\ X = add q u :: repeat q m.
Proof.
  unfold schedule. cbn [In]. rewrite in_flat_map. split.
  - intros [<- | ([u q] & P%in_probes & (m & <- & Hm%in_seq)%in_map_iff)]; [now left | right].
    exists u, q, m. repeat split; auto; lia.
  - intros [-> | (u & q & m & P%in_probes & Hm & ->)]; [now left | right].
    exists (u, q). split; [easy|]. apply (in_map (fun m => add q u :: repeat q m)), in_seq. lia.
Qed.

Lemma query_shape d H us qs X : 1 <= d -> shape d d us -> shape d d qs -> In X (schedule H us qs) ->
  exists n, 1 <= n <= 2 * H + 1 /\ shape n d X.
Proof.
  intros Hd Su Sq. pose proof (fun u => @row_length _ _ _ u Su) as Lu.
  pose proof (fun q => @row_length _ _ _ q Sq) as Lq. destruct Su as [Nu _], Sq as [Nq _].
  destruct us as [|u1 us], qs as [|q1 qs]; simpl in Nu, Nq; try lia.
  intros [-> | (u & q & m & P & Hm & ->)]%in_schedule.
  - exists 1. split; [lia|]. repeat constructor. auto with datatypes.
  - assert (length u = d /\ length q = d) as [? ?].
    { destruct P; simpl in *; auto 8 using add_length. }
    exists (S m). split; [lia|]. split; [simpl; now rewrite repeat_length|].
    constructor; [now apply add_length|]. apply Forall_forall. now intros x ->%repeat_spec.
Qed.
