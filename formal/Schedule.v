(* The queries of recovery by interpolation, and the conditions on their directions.
   The directions u_1, …, u_d and q_1, …, q_d are the rows of the matrices us and qs. *)
Require Export Definitions.

(* The pairs (u, q) that are probed: (u_i, q_1), then (u_1 + u_i, q_1) for i ≥ 2,
   and then (u_i, q_j) and (u_i, q_1 + q_j) for each j ≥ 2. *)
Definition probes (us qs : matrix) : list (vector * vector) :=
  let column q := map (fun u => (u, q)) in
  let u1 := hd [] us in
  let q1 := hd [] qs in
  column q1 us ++ column q1 (map (add u1) (tl us))
  ++ flat_map (fun q => column q us ++ column (add q1 q) us) (tl qs).

(* One query [q_1], and then [q + u, q × m] for each probe and m = 1, …, 2H. *)
Definition schedule (H : nat) (us qs : matrix) : list matrix :=
  [hd [] qs]
  :: flat_map (fun '(u, q) => map (fun m => add q u :: repeat q m) (seq 1 (2 * H))) (probes us qs).

(* The rows of B are a basis: B is square and one-to-one. *)
Definition basis (d : nat) (B : matrix) : Prop :=
  shape d d B /\ forall x y, length x = d -> length y = d -> matvec B x = matvec B y -> x = y.

(* The probe (u, q) shows every head of M: its poles are distinct, and its residues are not zero. *)
Definition shows_every_head (M : list head) (u q : vector) : Prop :=
  NoDup (map (fun h => logit h u q) M) /\ forall h, In h M -> value h u <> 0.

(* A logit of the first probe and one of the second add up to one of the third
   only if those two belong to the same head. *)
Definition no_false_match (M : list head) (first second third : vector * vector) : Prop :=
  let s h '(u, q) := logit h u q in
  forall a b c, In a M -> In b M -> In c M -> s a first + s b second = s c third -> a = b.

Record suitable (d : nat) (M : list head) (us qs : matrix) : Prop := {
  u_basis : basis d us;
  q_basis : basis d qs;
  heads_show : forall u q, In (u, q) (probes us qs) -> shows_every_head M u q;
  rows_match : forall u, In u (tl us) ->
    let u1 := hd [] us in let q1 := hd [] qs in no_false_match M (u1, q1) (u, q1) (add u1 u, q1);
  columns_match : forall u q, In u us -> In q (tl qs) ->
    let q1 := hd [] qs in no_false_match M (u, q1) (u, q) (u, add q1 q)
}.
