(* A hash table of a gigabyte, whose entries are replaced in a scattered order. *)
let entries = 6_000_000
let value key = Array.make (6 + key mod 19) key

(* Given an argument, the program only reports how much is live. *)
let report_live data =
  if Array.length Sys.argv > 1 then begin
    Gc.full_major ();
    print_int (Gc.stat ()).live_words;
    ignore (Sys.opaque_identity data);
    exit 0
  end

let () =
  let table = Hashtbl.create entries in
  for key = 0 to entries - 1 do
    Hashtbl.replace table key (value key)
  done;
  report_live table;
  for round = 0 to 2 * entries - 1 do
    let key = round * 1_000_003 mod entries in
    Hashtbl.remove table key;
    Hashtbl.add table key (value (key + round))
  done;
  Printf.printf "%d\n" (Hashtbl.fold (fun key value total -> total + key + value.(0)) table 0)
