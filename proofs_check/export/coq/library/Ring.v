(* Identities between sums of products of rational powers, decided by computing a normal form. *)
From Coq Require Import Lra Lia List Qreals Qround.
From Exactattn Require Import Definitions Signs.
Local Open Scope R_scope.
Import ListNotations.

Lemma power_one x : power x 1 = x. Proof. apply pow_1. Qed.
Lemma power_pos x q : 0 < x -> power x q = Rpower x (Q2R q).
Proof.
  intro H. rewrite <- number_is. unfold power. rewrite <- number_is. unfold number.
  destruct (Qden q); [| |now apply powerRZ_Rpower]; now destruct Rlt_dec.
Qed.
Lemma power_zero q : Qnum q <> 0%Z -> power 0 q = 0.
Proof.
  intro H. apply has_zero, (has_weaken s_eq (has_power q (has_number 0))).
  unfold s_power. destruct (Qden q), (Qnum q); try easy; now destruct Z.even.
Qed.
Lemma Q2R_red q : Q2R (Qred q) = Q2R q. Proof. apply Qeq_eqR, Qred_correct. Qed.
Lemma red_sign q : Z.sgn (Qnum (Qred q)) = Z.sgn (Qnum q).
Proof. generalize (Qred_correct q). unfold Qeq. nia. Qed.

(* What is known of an atom. It decides which of its powers may be combined. *)
Inductive kind := Signed (s : signs) | Unit | Bit | Whole (p : positive).
Definition is_of (k : kind) (x : R) : Prop :=
  match k with Signed s => has s x | Unit => x = 1 \/ x = -1 | Bit => x = 1 \/ x = 0 | Whole p => x = IZR
    (Zpos p) end.
Definition signs_of k := match k with Signed s => s | Unit => s_ne | Bit => s_ge | Whole _ => s_gt end.
Lemma is_of_signs {k x} : is_of k x -> has (signs_of k) x.
Proof. destruct k; cbn; try easy; plain_signs; try lra. intros ->. now apply IZR_lt. Qed.

Inductive atoms : list kind -> list R -> Prop :=
| no_atoms : atoms [] []
| with_atom k x {ks xs} : is_of k x -> atoms ks xs -> atoms (k :: ks) (x :: xs).

Inductive expr :=
| Num (q : Q) | Var (i : nat) | Pwr (i : nat) (q : Q) | Opp (a : expr) | Add (a b : expr) | Sub (a b : expr)
| Mul (a b : expr) | Div (a : expr) (q : Q) | Pow (a : expr) (n : nat).

Fixpoint value (xs : list R) (e : expr) : R :=
  match e with
  | Num q => number q
  | Var i => nth i xs 0
  | Pwr i q => power (nth i xs 0) q
  | Opp a => - value xs a
  | Add a b => value xs a + value xs b
  | Sub a b => value xs a - value xs b
  | Mul a b => value xs a * value xs b
  | Div a q => value xs a / number q
  | Pow a n => value xs a ^ n
  end.

Definition monomial := list (nat * Q).
Definition poly := list (Q * monomial).

Definition is_whole q := Pos.eqb (Qden q) 1.
Definition plus_power (s : signs) (a b : Q) : option Q :=
  let upward := ((0 <? Qnum a) && (0 <? Qnum b))%Z%bool in
  if (is_whole a && is_whole b)%bool
  then if (upward || within s s_ne)%bool then Some (Qnum a + Qnum b # 1) else None
  else if (within s s_gt || upward && within s s_ge)%bool then Some (Qred (a + b)) else None.

Lemma plus_power_sound {s x a b c} :
  has s x -> plus_power s a b = Some c -> power x c = power x a * power x b.
Proof.
  intro H. unfold plus_power.
  assert (P : 0 < x -> power x (Qred (a + b)) = power x a * power x b)
    by (intro; now rewrite !power_pos, Q2R_red, Q2R_plus, Rpower_plus).
  revert P. generalize (red_sign (a + b)). generalize (Qred (a + b)). intros r Sr P.
  destruct (is_whole a && is_whole b)%bool eqn:W.
  - clear P Sr. apply andb_prop in W as [A%Pos.eqb_eq B%Pos.eqb_eq]. unfold power. rewrite A, B.
    destruct (within s s_ne) eqn:N.
    + rewrite Bool.orb_true_r. intros [= <-]. apply powerRZ_add, ne_iff, (has_weaken _ H N).
    + destruct (Qnum a), (Qnum b); try easy. intros [= <-]. cbn. now rewrite Pos2Nat.inj_add, pow_add.
  - destruct (within s s_gt) eqn:G; [intros [= <-]; apply P, gt_iff, (has_weaken _ H G)|].
    destruct (Z.ltb_spec 0 (Qnum a)), (Z.ltb_spec 0 (Qnum b)), (within s s_ge) eqn:N; try easy.
    intros [= <-]. apply (has_weaken _ H), ge_iff in N as [| <-]; [auto|].
    rewrite !power_zero; [ring|lia|lia|]. cbn in Sr. nia.
Qed.

(* A rational factor and a smaller exponent. *)
Definition lowered (k : kind) (q : Q) : Q * Q :=
  match k with
  | Unit => if is_whole q then (1, if Z.even (Qnum q) then 0 else 1) else (1, q)
  | Bit => if (0 <? Qnum q)%Z then (1, 1) else (1, q)
  | Whole p => ((Zpos p # 1) ^ Qfloor q, Qred (q - inject_Z (Qfloor q)))
  | Signed _ => (1, q)
  end%Q.

Lemma lowered_sound {k x} q : is_of k x -> power x q = Q2R (fst (lowered k q)) * power x (snd (lowered k q)).
Proof.
  assert (O : Q2R 1 = 1) by (unfold Q2R; cbn; lra).
  assert (U : forall q, power 1 q = 1).
  { intro. rewrite power_pos by lra. unfold Rpower. now rewrite ln_1, Rmult_0_r, exp_0. }
  destruct k; cbn [lowered is_of]; intro H.
  - cbn [fst snd]. rewrite O. ring.
  - destruct (is_whole q) eqn:W; cbn [fst snd]; rewrite O, Rmult_1_l; [|easy].
    destruct H as [-> | ->]; [now rewrite !U|]. apply Pos.eqb_eq in W. unfold power at 1. rewrite W.
    destruct (Qnum q) as [|[p|p|]|[p|p|]]; cbn [powerRZ Z.even];
      rewrite ?Pos2Nat.inj_xI, ?Pos2Nat.inj_xO, ?pow_1_odd, ?pow_1_even; cbn; rewrite ?Pos2Nat.inj_1; cbn;
        field.
  - destruct (Z.ltb_spec 0 (Qnum q)); cbn [fst snd]; rewrite O, Rmult_1_l; [|easy].
    destruct H as [-> | ->]; [now rewrite !U|]. rewrite !power_zero; easy || lia.
  - cbn [fst snd]. assert (0 < x) by (subst; now apply IZR_lt).
    rewrite RMicromega.Q2RpowerRZ by now left. rewrite <- (number_is (_ # 1)). cbn [number Qden Qnum].
    rewrite <- H, powerRZ_Rpower, !power_pos, Q2R_red, Q2R_minus, <- Rpower_plus by easy.
    rewrite <- (number_is (inject_Z _)). cbn. f_equal. ring.
Qed.

Fixpoint order (a b : monomial) : comparison :=
  match a, b with
  | [], [] => Eq
  | [], _ => Lt
  | _, [] => Gt
  | (i, p) :: a, (j, q) :: b =>
    match Nat.compare i j with
    | Eq => match Z.compare (Qnum p) (Qnum q), Pos.compare (Qden p) (Qden q) with
            | Eq, Eq => order a b | Eq, c | c, _ => c end
    | c => c
    end
  end.
Lemma order_eq a : forall b, order a b = Eq -> a = b.
Proof.
  induction a as [|[i [p p']] a IH]; intros [|[j [q q']] b]; try easy. cbn.
  destruct (Nat.compare_spec i j), (Z.compare_spec p q), (Pos.compare_spec p' q'); try easy.
  intros ->%IH. now subst.
Qed.

Fixpoint plus (f : poly) : poly -> poly :=
  fix onto (g : poly) :=
    match f, g with
    | [], _ => g
    | _, [] => f
    | (c, a) :: f', (d, b) :: g' =>
      match order a b with
      | Lt => (c, a) :: plus f' g
      | Gt => (d, b) :: onto g'
      | Eq => let e := Qred (c + d) in if Qeq_bool e 0 then plus f' g' else (e, a) :: plus f' g'
      end
    end.

(* Adding neighbours again and again sorts the terms, as in a merge sort. *)
Fixpoint pairs (fs : list poly) : list poly :=
  match fs with f :: g :: rest => plus f g :: pairs rest | _ => fs end.
Definition total (fs : list poly) : poly := fold_right plus [] (Nat.iter 16 pairs fs).

Section Normal.
Variable ks : list kind.
Let kind_at i := nth i ks (Signed s_any).

Fixpoint times (a : monomial) : monomial -> monomial :=
  fix onto (b : monomial) :=
    match a, b with
    | [], _ => b
    | _, [] => a
    | (i, p) :: a', (j, q) :: b' =>
      match Nat.compare i j with
      | Lt => (i, p) :: times a' b
      | Gt => (j, q) :: onto b'
      | Eq => match plus_power (signs_of (kind_at i)) p q with
              | Some r => (i, r) :: times a' b'
              | None => (i, p) :: (j, q) :: times a' b'
              end
      end
    end.

Fixpoint reduced (c : Q) (a : monomial) : Q * monomial :=
  match a with
  | [] => (c, [])
  | (i, q) :: a =>
    let (d, r) := lowered (kind_at i) q in
    let (e, b) := reduced (d * c) a in
    (e, match r with 0 # 1 => b | _ => (i, r) :: b end)
  end.
Definition term c a : poly := let (e, b) := reduced c a in if Qeq_bool e 0 then [] else [(Qred e, b)].
Definition product (f g : poly) : poly :=
  total (flat_map (fun s => map (fun t => term (fst s * fst t) (times (snd s) (snd t))) g) f).
Definition scaled (c : Q) (f : poly) : poly := map (fun t => (Qred (c * fst t), snd t)) f.

Fixpoint normal (e : expr) : poly :=
  match e with
  | Num q => term q []
  | Var i => term 1 [(i, 1%Q)]
  | Pwr i q => term 1 [(i, q)]
  | Opp a => scaled (-1) (normal a)
  | Add a b => plus (normal a) (normal b)
  | Sub a b => plus (normal a) (scaled (-1) (normal b))
  | Mul a b => product (normal a) (normal b)
  | Div a q => scaled (/ q) (normal a)
  | Pow a n => let f := normal a in Nat.iter n (product f) [(1%Q, [])]
  end.
Definition agree (a b : expr) : bool := match normal (Sub a b) with [] => true | _ => false end.

Variable xs : list R.
Hypothesis known : atoms ks xs.

Lemma kind_at_sound i : is_of (kind_at i) (nth i xs 0).
Proof. unfold kind_at. clear kind_at. revert i. induction known; intros [|i]; cbn; auto using has_any. Qed.

Fixpoint of_monomial (a : monomial) : R :=
  match a with [] => 1 | (i, q) :: a => power (nth i xs 0) q * of_monomial a end.
Fixpoint of_poly (f : poly) : R :=
  match f with [] => 0 | (c, a) :: f => Q2R c * of_monomial a + of_poly f end.
Fixpoint of_all (fs : list poly) : R := match fs with [] => 0 | f :: fs => of_poly f + of_all fs end.

Lemma is_zero e : Qeq_bool e 0 = true -> Q2R e = 0.
Proof. intros ->%Qeq_bool_eq%Qeq_eqR. apply RMicromega.Q2R_0. Qed.

Lemma plus_sound f : forall g, of_poly (plus f g) = of_poly f + of_poly g.
Proof.
  induction f as [|[c a] f IH]; induction g as [|[d b] g IG]; try (cbn; ring).
  cbn [plus] in *. destruct (order a b) eqn:O.
  - apply order_eq in O as <-. destruct Qeq_bool eqn:Z; cbn [of_poly]; rewrite IH.
    + apply is_zero in Z. rewrite Q2R_red, Q2R_plus in Z. nra.
    + rewrite Q2R_red, Q2R_plus. ring.
  - cbn [of_poly]. rewrite IH. cbn. ring.
  - cbn [of_poly]. rewrite IG. cbn. ring.
Qed.
Lemma pairs_sound : forall fs, of_all (pairs fs) = of_all fs.
Proof. fix IH 1. intros [|f [|g fs]]; try reflexivity. cbn. rewrite plus_sound, IH. ring. Qed.
Lemma total_sound fs : of_poly (total fs) = of_all fs.
Proof.
  unfold total. generalize 16%nat. intro n. transitivity (of_all (Nat.iter n pairs fs)).
  - induction (Nat.iter n pairs fs); cbn; now rewrite ?plus_sound, ?IHl.
  - induction n; cbn; now rewrite ?pairs_sound.
Qed.
Lemma times_sound a : forall b, of_monomial (times a b) = of_monomial a * of_monomial b.
Proof.
  induction a as [|[i p] a IH]; induction b as [|[j q] b IB]; try (cbn; ring).
  cbn [times] in *. destruct (Nat.compare_spec i j) as [ <-| |].
  - destruct plus_power eqn:P; cbn [of_monomial]; rewrite IH; [|ring].
    rewrite (plus_power_sound (is_of_signs (kind_at_sound i)) P). ring.
  - cbn [of_monomial]. rewrite IH. cbn. ring.
  - cbn [of_monomial]. rewrite IB. cbn. ring.
Qed.
Lemma reduced_sound a : forall c,
  Q2R (fst (reduced c a)) * of_monomial (snd (reduced c a)) = Q2R c * of_monomial a.
Proof.
  induction a as [|[i q] a IH]; intro c; [easy|]. cbn [reduced of_monomial].
  rewrite (lowered_sound q (kind_at_sound i)). destruct lowered as [d r]. specialize (IH (d * c)%Q).
  destruct reduced as [e b]. rewrite Q2R_mult in IH. cbn [fst snd] in *.
  transitivity (power (nth i xs 0) r * (Q2R e * of_monomial b)); [|rewrite IH; ring].
  destruct r as [[] []]; cbn; ring.
Qed.
Lemma term_sound c a : of_poly (term c a) = Q2R c * of_monomial a.
Proof.
  rewrite <- reduced_sound. unfold term. destruct reduced as [e b].
  destruct Qeq_bool eqn:Z; cbn [of_poly fst snd].
  - rewrite (is_zero _ Z). ring.
  - rewrite Q2R_red. ring.
Qed.
Lemma product_sound f g : of_poly (product f g) = of_poly f * of_poly g.
Proof.
  unfold product. rewrite total_sound. induction f as [|[c a] f IH]; cbn [flat_map of_poly of_all]; [ring|].
  rewrite Rmult_plus_distr_r, <- IH. generalize (flat_map (fun s => map
    (fun t => term (fst s * fst t) (times (snd s) (snd t))) g) f). clear IH. intro rest.
  induction g as [|[d b] g IG]; cbn [map app of_poly of_all]; [ring|].
  rewrite IG, term_sound, times_sound, Q2R_mult. cbn. ring.
Qed.
Lemma scaled_sound c f : of_poly (scaled c f) = Q2R c * of_poly f.
Proof.
  unfold scaled. induction f as [|[d a] f IH]; cbn [map of_poly fst snd]; [ring|].
  rewrite IH, Q2R_red, Q2R_mult. ring.
Qed.
Lemma normal_sound e : of_poly (normal e) = value xs e.
Proof.
  induction e; cbn [normal value];
    rewrite ?plus_sound, ?product_sound, ?scaled_sound, ?term_sound, ?IHe, ?IHe1, ?IHe2; cbn [of_monomial];
    rewrite ?power_one, ?number_is, ?RMicromega.Q2R_inv_ext; try (unfold Q2R; cbn [Qnum Qden]; lra).
  - destruct Qeq_bool eqn:Z; [|lra]. rewrite (is_zero _ Z). unfold Rdiv. rewrite Rinv_0. ring.
  - induction n; [cbn; unfold Q2R; cbn; lra|]. cbn [Nat.iter nat_rect pow]. rewrite product_sound, IHe.
    now f_equal.
Qed.
End Normal.

Theorem by_normal_form {ks xs} (known : atoms ks xs) a b : agree ks a b = true -> value xs a = value xs b.
Proof.
  unfold agree. generalize (normal_sound ks xs known (Sub a b)). destruct normal; [|easy]. cbn. lra.
Qed.

Notation computed := ltac:(vm_cast_no_check (eq_refl true)) (only parsing).
Strategy expand [value number nth entries].
Strategy 100 [exp ln sqrt sin cos PI Rabs Rmax IZR when has].
