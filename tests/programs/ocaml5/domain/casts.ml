(* A field that the dump calls immutable is changed through a cast, between two reads. *)
type pair = { label : string; rest : int list }

let[@inline never] overwrite block index value = Obj.set_field (Obj.repr block) index (Obj.repr value)

let () =
  let p = Sys.opaque_identity { label = "old"; rest = [ Sys.opaque_identity 1 ] } in
  let before = p.label in
  overwrite p 0 "new";
  Printf.printf "%s %s\n" before p.label;
  let length () = List.length p.rest in
  let before = length () in
  overwrite p.rest 1 [ 2; 3 ];
  Printf.printf "%d %d\n" before (length ());
  (* Operands go from right to left, so the field is read before the store. *)
  print_endline ((overwrite p 0 "newer"; "was ") ^ p.label)

let () =
  let some = Sys.opaque_identity (Some (Sys.opaque_identity 1)) in
  let get () = match some with Some n -> n | None -> 0 in
  let before = get () in
  ignore (Atomic.exchange (Obj.magic some) 2);
  Printf.printf "%d %d\n" before (get ())
