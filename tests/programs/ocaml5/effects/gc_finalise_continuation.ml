(* A finaliser on a dropped continuation discontinues it, so that its clean-up runs. *)
open Effect.Deep

type _ Effect.t += Park : unit Effect.t

let cleaned = ref []

let[@inline never] abandon id =
  let resource = "resource " ^ string_of_int id in
  try Fun.protect (fun () -> Effect.perform Park) ~finally:(fun () -> cleaned := resource :: !cleaned) with
  | Exit -> ()
  | effect Park, k -> Gc.finalise (fun k -> discontinue k Exit) k

let () =
  for id = 1 to 3 do abandon id done;
  Gc.full_major ();
  Gc.full_major ();
  List.iter print_endline (List.sort compare !cleaned)
