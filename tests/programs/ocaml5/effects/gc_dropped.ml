(* What only a dropped continuation holds is freed, and what a kept one holds is not. *)
open Effect.Deep

type _ Effect.t += Park : unit Effect.t

let kept : (unit, unit) continuation option ref = ref None
let freed = ref []

let[@inline never] start name keeps =
  try
    let data = Bytes.of_string name in
    Gc.finalise (fun data -> freed := Bytes.to_string data :: !freed) data;
    Effect.perform Park;
    print_endline ("resumed " ^ Bytes.to_string (Sys.opaque_identity data))
  with effect Park, k -> if keeps then kept := Some k

let report () =
  Gc.full_major ();
  Gc.full_major ();
  Printf.printf "freed: [%s]\n" (String.concat " " (List.sort compare !freed))

let () =
  start "dropped" false;
  start "kept" true;
  report ();
  continue (Option.get !kept) ();
  report ()
