(* Logits are bilinear, and a matrix is determined by what it does to a basis. *)
From Coq Require Import Lra Lia.
Require Import Schedule Sums.

Lemma add_length d x y : length x = d -> length y = d -> length (add x y) = d.
Proof. revert x y. induction d; intros [|a x] [|b y]; simpl; auto; easy. Qed.

Lemma scale_length t x : length (scale t x) = length x.
Proof. apply map_length. Qed.

Lemma matvec_length A x : length (matvec A x) = length A.
Proof. apply map_length. Qed.

Lemma row_length {n d A row} : shape n d A -> In row A -> length row = d.
Proof. intros [_ rows]. revert row. now apply Forall_forall. Qed.

Lemma dot_comm x y : dot x y = dot y x.
Proof. revert y. induction x; intros [|b y]; simpl; rewrite ?IHx; ring. Qed.

Lemma dot_add x y w : dot (add x y) w = dot x w + dot y w.
Proof. revert y w. induction x; intros [|b y] [|c w]; simpl; rewrite ?IHx; ring. Qed.

Lemma dot_scale t x w : dot (scale t x) w = t * dot x w.
Proof. revert w. induction x; intros [|c w]; simpl; rewrite ?IHx; ring. Qed.

Lemma dot_zero d w : dot (repeat 0 d) w = 0.
Proof. revert w. induction d; intros [|c w]; simpl; rewrite ?IHd; ring. Qed.

Lemma value_add h x y : value h (add x y) = value h x + value h y.
Proof. apply dot_add. Qed.

Lemma value_scale h t x : value h (scale t x) = t * value h x.
Proof. apply dot_scale. Qed.

Lemma logit_add h x y q : logit h (add x y) q = logit h x q + logit h y q.
Proof. apply dot_add. Qed.

Lemma logit_scale h t x q : logit h (scale t x) q = t * logit h x q.
Proof. apply dot_scale. Qed.

Lemma logit_add_query h u x y : logit h u (add x y) = logit h u x + logit h u y.
Proof.
  unfold logit. revert u. induction (W h) as [|row A IH]; intros [|c u]; simpl; try ring.
  rewrite IH, !(dot_comm row), dot_add. ring.
Qed.

Lemma logit_scale_query h u t x : logit h u (scale t x) = t * logit h u x.
Proof.
  unfold logit. revert u. induction (W h) as [|row A IH]; intros [|c u]; simpl; try ring.
  rewrite IH, !(dot_comm row), dot_scale. ring.
Qed.

Global Hint Rewrite dot_add dot_scale value_add value_scale
  logit_add logit_scale logit_add_query logit_scale_query : linear.

Fixpoint axis (d i : nat) : vector :=
  match d, i with
  | O, _ => []
  | S d, O => 1 :: repeat 0 d
  | S d, S i => 0 :: axis d i
  end.

Lemma axis_length d i : length (axis d i) = d.
Proof. revert i. induction d; intros [|i]; simpl; auto using repeat_length. Qed.

Lemma dot_axis d i w : length w = d -> dot (axis d i) w = nth i w 0.
Proof.
  intros <-. revert i. induction w; intros [|i]; simpl; rewrite ?dot_zero, ?IHw; ring.
Qed.

Lemma basis_vector {d B} x y : basis d B -> length x = d -> length y = d ->
  (forall b, In b B -> dot b x = dot b y) -> x = y.
Proof. intros [_ injective] Lx Ly E. now apply injective, map_ext_in. Qed.

Lemma basis_matrix {d us qs} g h : basis d us -> basis d qs -> shape d d (W g) -> shape d d (W h) ->
  (forall u q, In u us -> In q qs -> logit g u q = logit h u q) -> W g = W h.
Proof.
  intros Bu Bq Sg Sh E. pose proof (proj1 Sg) as Lg. pose proof (proj1 Sh) as Lh.
  apply (nth_ext _ _ [] []); [lia|]. intros k Hk. apply (basis_vector _ _ Bq).
  - apply (row_length Sg), nth_In, Hk.
  - apply (row_length Sh), nth_In. lia.
  - intros q Hq. rewrite !(dot_comm q), <- !(map_nth (fun row => dot row q)). f_equal.
    apply (basis_vector _ _ Bu); rewrite ?map_length; auto. intros u Hu. now apply E.
Qed.

Lemma axes_basis d : basis d (map (axis d) (seq 0 d)).
Proof.
  repeat split.
  - now rewrite map_length, seq_length.
  - apply Forall_map, Forall_forall. auto using axis_length.
  - intros x y Lx Ly E. apply (nth_ext _ _ 0 0); [lia|]. intros i Hi.
    rewrite <- !(dot_axis d) by easy. apply (ext_in_map E), in_map, in_seq. lia.
Qed.

(* The sum of the v_h is a vector, so a basis determines it too. *)
Lemma total_value d M : model d M ->
  exists w, length w = d /\ forall x, sum M (fun h => value h x) = dot x w.
Proof.
  induction M as [|h M IH]; intro HM.
  - exists (repeat 0 d). split; [apply repeat_length|]. intro. now rewrite dot_comm, dot_zero.
  - destruct IH as (w & Lw & E); [intros g Hg; apply HM; now right|].
    exists (add (v h) w). split.
    + apply add_length; [apply HM; now left | easy].
    + intro x. simpl. rewrite E. unfold value. now rewrite !(dot_comm x), dot_add.
Qed.
