(* An effect does not cross the runtime's call of a finaliser, but a finaliser may handle its own. *)
type _ Effect.t += Ask : int Effect.t

let finaliser _ =
  (try Printf.printf "outer %d\n" (Effect.perform Ask) with Effect.Unhandled Ask -> print_endline "unhandled");
  try Printf.printf "own %d\n" (Effect.perform Ask) with effect Ask, k -> Effect.Deep.continue k 2

let[@inline never] litter () = Gc.finalise finaliser (Sys.opaque_identity (ref 0))

let () =
  try
    litter ();
    Gc.full_major ();
    Printf.printf "afterwards %d\n" (Effect.perform Ask)
  with effect Ask, k -> Effect.Deep.continue k 1
