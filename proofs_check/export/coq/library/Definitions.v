(* The words in which claims are stated. Apart from the claims, this is all that a reader must trust.

   A vector is a function on the indices 0, ..., n - 1, and a matrix is a vector of rows.
   Coq's functions are total: 1 / 0 and ln 0 are 0 here. So each claim also states that
   its divisors are not zero, and that its logarithms and roots are taken where they exist. *)
From Coq Require Export QArith Reals.
From Coq Require Import List Classical.
Close Scope Q_scope.
Open Scope R_scope.
Infix "#" := Qmake : R_scope.

Notation vector := (nat -> R).
Notation matrix := (nat -> nat -> R).

(* [: a; b; c :] is the vector with these entries. *)
Definition entries {A} (first : A) (rest : list A) (i : nat) : A := nth i (first :: rest) first.
Notation "[: a :]" := (entries a nil).
Notation "[: a ; b ; .. ; c :]" := (entries a (cons b .. (cons c nil) ..)).

Fixpoint sum (n : nat) (v : vector) : R :=
  match n with O => 0 | 1%nat => v O | S m => sum m v + v m end.
Fixpoint maximum (n : nat) (v : vector) : R :=
  match n with O => 0 | 1%nat => v O | S m => Rmax (maximum m v) (v m) end.
Definition minimum (n : nat) (v : vector) : R := - maximum n (fun i => - v i).
Definition dot (n : nat) (x y : vector) : R := sum n (fun i => x i * y i).
(* A has d columns. *)
Definition matvec (d : nat) (A : matrix) (x : vector) : vector := fun i => dot d (A i) x.

Definition softmax (n : nat) (z : vector) : vector := fun i => exp (z i) / sum n (fun j => exp (z j)).
Definition logsumexp (n : nat) (z : vector) : R := ln (sum n (fun i => exp (z i))).

(* One head on n tokens of dimension d, which are the rows of X. The last token is the query. *)
Definition attention (n d : nat) (W : matrix) (v : vector) (X : matrix) : R :=
  dot n (softmax n (matvec d X (matvec d W (X (pred n))))) (matvec d X v).

(* x to a whole power, or x >= 0 to a fractional one. *)
Definition power (x : R) (q : Q) : R :=
  match Qden q with
  | 1%positive => powerRZ x (Qnum q)
  | _ => if Rlt_dec 0 x then Rpower x (Q2R q) else 0
  end.
Definition relu (x : R) : R := Rmax x 0.
Definition sigmoid (x : R) : R := 1 / (1 + exp (- x)).
Definition tanh (x : R) : R := 2 * sigmoid (2 * x) - 1.
Definition xlogx (x : R) : R := x * ln x.

(* "when P a b" is a if P holds, and b otherwise. *)
Definition when (P : Prop) (a b : R) : R := if ClassicalDedekindReals.sig_not_dec P then a else b.

(* In a claim, v[i] is entry i of v. *)
Module Brackets.
Notation "v [ i ]" := (v i%nat) (at level 2, left associativity, only parsing).
End Brackets.
