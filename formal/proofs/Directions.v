(* Every canonical model has suitable directions, so Theorem 5.1 is about all of them.

   Take one probe (u, q) that shows every head, and let u_1 = u, u_i = e_i + s·u, q_1 = q and
   q_j = e_j + t·q. First s, and then t, is made so large that every probe looks like that one. *)
From Coq Require Import Lra Lia Classical.
Require Import Schedule Vectors Counting Generic.

Definition fan (d : nat) (x : vector) (t : R) : matrix :=
  x :: map (fun i => line (axis d i) x t) (seq 1 (d - 1)).

Lemma fan_basis d x t : length x = d -> dot x (axis d 0) <> 0 -> basis d (fan d x t).
Proof.
  intros Lx first. destruct d as [|n]; [now destruct x|]. unfold fan. replace (S n - 1)%nat with n by lia.
  repeat split.
  - cbn [length]. now rewrite map_length, seq_length.
  - constructor; [easy|]. apply Forall_map, Forall_forall. auto using line_length, axis_length.
  - intros y z Ly Lz E. pose proof (ext_in_map E) as rows. clear E.
    pose proof (rows x (or_introl eq_refl)) as along. cbv beta in along.
    assert (later : forall i, (1 <= i <= n)%nat -> nth i y 0 = nth i z 0).
    { intros i Hi. rewrite <- !(dot_axis (S n)) by easy.
      assert (E : dot (line (axis (S n) i) x t) y = dot (line (axis (S n) i) x t) z).
      { apply rows. right. apply in_map_iff. exists i. split; [easy | apply in_seq; lia]. }
      unfold line in E. autorewrite with linear in E. rewrite along in E. lra. }
    rewrite dot_comm, dot_axis in first by easy. clear rows.
    destruct x as [|x0 x], y as [|y0 y], z as [|z0 z]; try easy. simpl in *.
    assert (y = z) as ->.
    { apply (nth_ext _ _ 0 0); [lia|]. intros i Hi. apply (later (S i)). lia. }
    f_equal. apply (Rmult_eq_reg_l x0); lra.
Qed.

Lemma NoDup_map_iff {A B} (f : A -> B) l :
  NoDup (map f l) <-> NoDup l /\ forall a b, In a l -> In b l -> f a = f b -> a = b.
Proof.
  induction l as [|x l IH]; simpl; [split; repeat constructor; easy|].
  rewrite !NoDup_cons_iff, IH, in_map_iff. split.
  - intros (fresh & N & injective). split; [split; eauto|].
    intros a b [<- | Ha] [<- | Hb] E; auto; destruct fresh; eauto.
  - intros [[fresh N] injective]. repeat split; auto.
    intros (a & E & Ha). apply fresh. rewrite <- (injective a x); auto.
Qed.

Section Far.
Context (M : list head).

(* A function of the heads that takes no value twice dominates any other. *)
Lemma eventually_apart (s f : head -> R) k : NoDup (map s M) ->
  eventually (fun t => forall b, In b M -> forall c, In c M -> k + f b + t * s b = f c + t * s c -> b = c).
Proof.
  intros [_ injective]%NoDup_map_iff. apply eventually_all. intros b Hb. apply eventually_all. intros c Hc.
  destruct (Req_dec (s b) (s c)); [exists 0; auto|].
  eapply eventually_weaken; [apply (eventually_nonzero (k + f b - f c) (s b - s c)); lra|].
  cbv beta. intros. lra.
Qed.

Lemma eventually_distinct (s f : head -> R) (g : R -> head -> R) : NoDup (map s M) ->
  (forall t h, g t h = f h + t * s h) -> eventually (fun t => NoDup (map (g t) M)).
Proof.
  intros N E. apply (eventually_weaken _ _ (eventually_apart s f 0 N)). intros t apart.
  apply NoDup_map_iff. split; [now apply (NoDup_map_inv s)|].
  intros b c Hb Hc. rewrite !E. intro. apply apart; auto. lra.
Qed.

(* Far along the line, a match forces b = c; what is left of it then says s_a = s_b. *)
Lemma eventually_matched (s f : head -> R) : NoDup (map s M) ->
  eventually (fun t => forall a b c, In a M -> In b M -> In c M ->
                       s a + (f b + t * s b) = s c + (f c + t * s c) -> a = b).
Proof.
  intro N. destruct (eventually_all M _ (fun a _ => eventually_all M _ (fun c _ =>
    eventually_apart s f (s a - s c) N))) as [T apart].
  exists T. intros t Ht a b c Ha Hb Hc E.
  assert (b = c) as -> by (apply (apart t Ht a Ha c Hc); auto; lra).
  apply NoDup_map_iff in N. apply N; auto. lra.
Qed.

Lemma far_row u q e : shows_every_head M u q ->
  eventually (fun t => let x := line e u t in
    shows_every_head M x q /\ shows_every_head M (add u x) q /\ no_false_match M (u, q) (x, q) (add u x, q)).
Proof.
  intros [distinct nonzero].
  assert (shows : forall y (x : R -> vector), (forall t w, dot (x t) w = dot y w + t * dot u w) ->
                  eventually (fun t => shows_every_head M (x t) q)).
  { intros y x E. apply eventually_and.
    - apply (eventually_distinct _ (fun h => logit h y q) _ distinct). intros. apply E.
    - apply eventually_all. intros h Hh.
      eapply eventually_weaken; [apply (eventually_nonzero (value h y) (value h u)); auto|].
      intro t. unfold value. now rewrite E. }
  unfold line. apply eventually_and; [|apply eventually_and].
  - apply (shows e). intros. now autorewrite with linear.
  - apply (shows (add u e)). intros. autorewrite with linear. ring.
  - apply (eventually_weaken _ _ (eventually_matched _ (fun h => logit h e q) distinct)).
    intros t matched a b c. autorewrite with linear. apply matched.
Qed.

Lemma far_column u q e : shows_every_head M u q ->
  eventually (fun t => let x := line e q t in
    shows_every_head M u x /\ shows_every_head M u (add q x) /\ no_false_match M (u, q) (u, x) (u, add q x)).
Proof.
  intros [distinct nonzero]. unfold line. repeat apply eventually_and; try now exists 0.
  - apply (eventually_distinct _ (fun h => logit h u e) _ distinct). intros. now autorewrite with linear.
  - apply (eventually_distinct _ (fun h => logit h u (add q e)) _ distinct).
    intros. autorewrite with linear. ring.
  - apply (eventually_weaken _ _ (eventually_matched _ (fun h => logit h u e) distinct)).
    intros t matched a b c. autorewrite with linear. apply matched.
Qed.
End Far.

Lemma first_probe d M : (1 <= d)%nat -> model d M -> is_canonical M ->
  exists u q, length u = d /\ length q = d /\ dot u (axis d 0) <> 0 /\ dot q (axis d 0) <> 0
    /\ shows_every_head M u q.
Proof.
  intros Hd HM [[distinct injective]%NoDup_map_iff nonzero].
  assert (first : generic d (fun x => dot x (axis d 0) <> 0)).
  { apply (generic_dot d _ 0 (axis_length d 0)). destruct d; [lia | simpl; lra]. }
  assert (values : generic d (fun u => forall h, In h M -> value h u <> 0)).
  { apply generic_all. intros h Hh. destruct (nonzero h Hh) as [i Hi].
    apply (generic_dot d _ i); [now apply HM | easy]. }
  destruct (separate d M _ _ HM (generic_and d _ _ first values) first)
    as (u & q & Lu & Lq & [Fu Vu] & Fq & apart).
  exists u, q. repeat split; try easy. apply NoDup_map_iff. auto.
Qed.

Lemma suitable_directions d M : (1 <= d)%nat -> model d M -> is_canonical M ->
  exists us qs, suitable d M us qs.
Proof.
  intros Hd HM canon. destruct (first_probe d M Hd HM canon) as (u & q & Lu & Lq & Fu & Fq & shows).
  destruct (eventually_some _ (eventually_all (seq 1 (d - 1)) _
    (fun i _ => far_row M u q (axis d i) shows))) as [s rows].
  assert (column : forall x, In x (fan d u s) -> shows_every_head M x q).
  { intros x [<- | (i & <- & Hi)%in_map_iff]; [easy | now apply rows]. }
  destruct (eventually_some _ (eventually_all (fan d u s) _ (fun x Hx => eventually_all (seq 1 (d - 1)) _
    (fun j _ => far_column M x q (axis d j) (column x Hx))))) as [t columns].
  exists (fan d u s), (fan d q t). split; auto using fan_basis.
  - intros x y [x' Hx | x' Hx | x' y' Hx Hy | x' y' Hx Hy]%in_probes.
    + now apply column.
    + apply in_map_iff in Hx as (i & <- & Hi). now apply rows.
    + apply in_map_iff in Hy as (j & <- & Hj). now apply columns.
    + apply in_map_iff in Hy as (j & <- & Hj). now apply columns.
  - intros x (i & <- & Hi)%in_map_iff. now apply rows.
  - intros x y Hx (j & <- & Hj)%in_map_iff. now apply columns.
Qed.
