(* With no handler, perform raises where it stands. *)
type _ Effect.t += Plain : unit Effect.t | Loaded : int * string -> int Effect.t

let () =
  (try Effect.perform Plain with Effect.Unhandled Plain -> print_endline "plain");
  (try ignore (Effect.perform (Loaded (1, "x"))) with Effect.Unhandled (Loaded (n, s)) -> Printf.printf "%d %s\n" n s);
  (try ignore (Effect.perform (Loaded (2, "y"))) with e -> print_endline (Printexc.to_string e));
  (* A handler that has ended, or whose clause is running, is not in scope. *)
  (try Effect.perform Plain with effect Plain, k -> Effect.Deep.continue k ());
  (try Effect.perform Plain with Effect.Unhandled _ -> print_endline "after a handler");
  try (try Effect.perform Plain with effect Plain, _ -> Effect.perform Plain)
  with Effect.Unhandled _ -> print_endline "in a clause"
