(* Exiting on an inner stack runs at_exit there, under the handlers that are in place. *)
type _ Effect.t += Name : string Effect.t

let () =
  at_exit (fun () -> print_endline ("bye from " ^ Effect.perform Name));
  (try print_string "unflushed "; (exit 0 : unit) with effect Name, k -> Effect.Deep.continue k "the handler");
  print_endline "not reached"
