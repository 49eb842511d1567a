(* An exception that a handler does not catch keeps the calls that it has left. *)
type _ Effect.t += Ask : int Effect.t

let[@inline never] inner x = if x > 0 then raise Exit else x
let[@inline never] body () = 1 + inner (Effect.perform Ask)

let names backtrace =
  Option.get (Printexc.backtrace_slots backtrace) |> Array.to_list |> List.filter_map Printexc.Slot.name

let () =
  Printexc.record_backtrace true;
  try ignore (match body () with x -> x | effect Ask, k -> Effect.Deep.continue k 1)
  with Exit ->
    let names = names (Printexc.get_raw_backtrace ()) in
    List.iter (fun name -> Printf.printf "%s: %b\n" name (List.mem name names)) [ "Backtrace.inner"; "Backtrace.body" ]
