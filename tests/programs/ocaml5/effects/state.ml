(* State as a reference in the handler, and as a function that the handler returns. *)
open Effect.Deep

type _ Effect.t += Get : int Effect.t | Put : int -> unit Effect.t

let in_a_reference (first : int) f =
  let state = ref first in
  match f () with
  | result -> (result, !state)
  | effect Get, k -> continue k !state
  | effect Put n, k -> state := n; continue k ()

let by_passing first f =
  (match f () with
   | result -> fun (state : int) -> (result, state)
   | effect Get, k -> fun state -> continue k state state
   | effect Put n, k -> fun _ -> continue k () n)
    first

let rec collatz steps =
  match Effect.perform Get with
  | 1 -> steps
  | n -> Effect.perform (Put (if n mod 2 = 0 then n / 2 else (3 * n) + 1)); collatz (steps + 1)

let () =
  List.iter
    (fun run ->
      let steps, last = run 27 (fun () -> collatz 0) in
      Printf.printf "%d steps to %d\n" steps last)
    [ in_a_reference; by_passing ]
