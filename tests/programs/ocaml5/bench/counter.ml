(* A loop whose state is behind a handler: two effects in each round, each resumed at once. *)
open Effect.Deep

type _ Effect.t += Get : int Effect.t | Put : int -> unit Effect.t

let rec count_down sum =
  match Effect.perform Get with
  | 0 -> sum
  | n ->
    Effect.perform (Put (n - 1));
    count_down (sum + (n land 7))

let with_state (first : int) f =
  let state = ref first in
  try f () with
  | effect Get, k -> continue k !state
  | effect Put n, k ->
    state := n;
    continue k ()

let () = Printf.printf "%d\n" (with_state 10_000_000 (fun () -> count_down 0))
