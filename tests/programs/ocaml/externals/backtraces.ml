(* A backtrace names the file and the line of each call. *)
let[@inline never] inner n = if n > 0 then raise Exit else n
let[@inline never] outer n = 1 + inner n

let show slot =
  match Printexc.Slot.location slot with
  | Some { filename; line_number; start_char; end_char } ->
    Printf.printf "%s %s:%d %d-%d %b\n" (Option.get (Printexc.Slot.name slot))
      (Filename.basename filename) line_number start_char end_char (Printexc.Slot.is_raise slot)
  | None -> ()

let () =
  Printexc.record_backtrace true;
  try print_int (outer 1)
  with Exit -> Array.iter show (Option.get (Printexc.backtrace_slots (Printexc.get_raw_backtrace ())))
