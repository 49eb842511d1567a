(* Two suspended traversals advance in turns. *)
type tree = Leaf of int | Fork of tree * tree
type _ Effect.t += Visit : int -> unit Effect.t
type step = Done | Next of int * (unit, step) Effect.Deep.continuation

let rec walk = function Leaf n -> Effect.perform (Visit n) | Fork (a, b) -> walk a; walk b
let start tree = match walk tree with () -> Done | effect Visit n, k -> Next (n, k)

let rec same a b =
  match (a, b) with
  | Done, Done -> true
  | Next (x, j), Next (y, k) when x = y -> same (Effect.Deep.continue j ()) (Effect.Deep.continue k ())
  | _ -> false

let rec leaning_left n = if n = 0 then Leaf 0 else Fork (leaning_left (n - 1), Leaf n)
let rec leaning_right i n = if i = n then Leaf n else Fork (Leaf i, leaning_right (i + 1) n)

let () =
  List.iter
    (fun (a, b) -> Printf.printf "%b\n" (same (start a) (start b)))
    [ (leaning_left 30, leaning_right 0 30); (leaning_left 30, leaning_right 0 31); (Leaf 1, Leaf 2) ]
