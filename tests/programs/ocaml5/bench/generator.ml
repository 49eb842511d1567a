(* A recursive walk of a tree, which its consumer resumes for each element. *)
open Effect.Deep

type tree = Leaf | Node of tree * int * tree
type _ Effect.t += Yield : int -> unit Effect.t
type step = Done | Next of int * (unit, step) continuation

let rec build low high =
  if low > high then Leaf
  else
    let middle = (low + high) / 2 in
    Node (build low (middle - 1), middle, build (middle + 1) high)

let rec iter f = function
  | Leaf -> ()
  | Node (left, x, right) ->
    iter f left;
    f x;
    iter f right

let generate tree =
  match iter (fun x -> Effect.perform (Yield x)) tree with
  | () -> Done
  | effect Yield x, k -> Next (x, k)

let rec sum total = function Done -> total | Next (x, k) -> sum (total + x) (continue k ())

let () =
  let tree = build 1 100_000 and total = ref 0 in
  for _ = 1 to 150 do
    total := sum !total (generate tree)
  done;
  Printf.printf "%d\n" !total
