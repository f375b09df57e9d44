(* Softmax, attention and the canonical form, over the real numbers.

   A vector is a list of reals, and a matrix is a list of rows. Coq's functions are total: where
   two lengths differ, the missing entries count as zero here. So the theorems state their shapes. *)
From Coq Require Export Reals List Permutation.
Export ListNotations.
Open Scope R_scope.

Notation vector := (list R).
Notation matrix := (list vector).

Definition shape (rows columns : nat) (A : matrix) : Prop :=
  length A = rows /\ Forall (fun row => length row = columns) A.

Fixpoint sum {I} (l : list I) (f : I -> R) : R :=
  match l with [] => 0 | i :: l => f i + sum l f end.

Fixpoint add (x y : vector) : vector :=
  match x, y with a :: x, b :: y => a + b :: add x y | [], rest | rest, [] => rest end.
Definition scale (t : R) (x : vector) : vector := map (Rmult t) x.
Fixpoint dot (x y : vector) : R :=
  match x, y with a :: x, b :: y => a * b + dot x y | _, _ => 0 end.
Definition matvec (A : matrix) (x : vector) : vector := map (fun row => dot row x) A.

Definition softmax (z : vector) : vector := map (fun t => exp t / sum z exp) z.

Record head := Head { W : matrix; v : vector }.
Definition logit (h : head) (x query : vector) : R := dot x (matvec (W h) query).
Definition value (h : head) (x : vector) : R := dot x (v h).

(* F(X) = Σ_h Σ_i softmax_i(x_iᵀ W_h x_N) · x_iᵀ v_h. The rows of X are the tokens. *)
Definition attention (M : list head) (X : matrix) : R :=
  let query := last X [] in
  sum M (fun h => dot (softmax (map (fun x => logit h x query) X)) (map (value h) X)).

(* M is a model in dimension d. *)
Definition model (d : nat) (M : list head) : Prop :=
  forall h, In h M -> shape d d (W h) /\ length (v h) = d.

(* The canonical form, as a table: entry i of the sum of v_h over the heads with W_h = A.
   It merges equal W, forgets the order, and does not tell a zero v from an absent head. *)
Definition equal_matrices := list_eq_dec (list_eq_dec Req_EM_T).
Definition canonical (M : list head) (A : matrix) (i : nat) : R :=
  sum M (fun h => if equal_matrices (W h) A then nth i (v h) 0 else 0).

(* There is nothing to merge or to drop: the W differ, and no v is zero. *)
Definition is_canonical (M : list head) : Prop :=
  NoDup (map W M) /\ forall h, In h M -> exists i, nth i (v h) 0 <> 0.
