(* A handler for each level of a recursion, and a loop that installs one in each round. *)
type _ Effect.t += Depth : int Effect.t | Top : int Effect.t

let rec tower n =
  if n = 0 then Effect.perform Depth + Effect.perform Top
  else try tower (n - 1) with effect Depth, k -> Effect.Deep.continue k (1 + Effect.perform Depth)

let () =
  (try Printf.printf "%d\n" (tower 150) with
   | effect Depth, k -> Effect.Deep.continue k 0
   | effect Top, k -> Effect.Deep.continue k 1000);
  let sum = ref 0 in
  for i = 1 to 500 do
    sum := !sum + (try Effect.perform Depth with effect Depth, k -> if i mod 2 = 0 then Effect.Deep.continue k i else -1)
  done;
  Printf.printf "%d\n" !sum
