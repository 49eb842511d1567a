(* What the runtime of OCaml 5 does otherwise than that of OCaml 4. *)
let () =
  let message = Marshal.to_bytes (Array.make 9 1, "text") [] in
  Printf.printf "%d %d %S\n" Marshal.header_size
    (Marshal.total_size (Bytes.sub message 0 Marshal.header_size) 0)
    (Bytes.to_string message);
  let { Gc.space_overhead; stack_limit; max_overhead; _ } = Gc.get () in
  Printf.printf "%d %d %d\n" space_overhead stack_limit max_overhead

let () =
  let rec itself = lazy (Printf.printf "%b\n" (Obj.tag (Obj.repr itself) = Obj.forcing_tag); Lazy.force itself + 1) in
  (try ignore (Lazy.force itself) with Lazy.Undefined -> print_endline "undefined");
  let failing = lazy (print_endline "once"; raise Exit) in
  for _ = 1 to 2 do
    try Lazy.force failing with Exit -> Printf.printf "%b\n" (Lazy.is_val failing)
  done;
  let late = Lazy.from_fun (fun () -> 1.5) in
  let value = Lazy.force_val late in
  Printf.printf "%g %b\n" value (Lazy.is_val late)

let () =
  let key = ref 1 in
  let e = Ephemeron.K1.make key "data" in
  Gc.full_major ();
  Printf.printf "%s %b\n" (Option.get (Ephemeron.K1.query e key)) (Ephemeron.K1.query e (ref 1) = None)
