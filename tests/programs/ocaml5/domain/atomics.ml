(* The operations of Atomic, through the library and as primitives. *)
external cas : 'a Atomic.t -> 'a -> 'a -> bool = "%atomic_cas"
external load : 'a Atomic.t -> 'a = "%atomic_load"
external add : int Atomic.t -> int -> int = "%atomic_fetch_add"

let () =
  let n = Atomic.make 1 in
  let old = Atomic.exchange n 5 in
  let before = Atomic.fetch_and_add n max_int in
  Printf.printf "%d %d %d\n" old before (Atomic.get n);
  Atomic.set n 0;
  Atomic.incr n; Atomic.incr n; Atomic.decr n;
  let missed = cas n 0 7 in
  let hit = cas n 1 8 in
  Printf.printf "%b %b %d\n" missed hit (load n);
  Printf.printf "%d\n" (add n 1 - load n)

(* The comparison is physical. *)
let () =
  let first = String.make 1 'a' in
  let text = Atomic.make_contended first in
  let by_copy = Atomic.compare_and_set text (String.make 1 'a') "b" in
  let by_itself = Atomic.compare_and_set text first "c" in
  Printf.printf "%b %b %s\n" by_copy by_itself (Atomic.get text)

let () =
  let stack = Atomic.make [] in
  let rec push x = let old = Atomic.get stack in if not (cas stack old (x :: old)) then push x in
  for i = 1 to 50 do push (float i) done;
  Printf.printf "%g\n" (List.fold_left ( +. ) 0. (Atomic.exchange stack []))
