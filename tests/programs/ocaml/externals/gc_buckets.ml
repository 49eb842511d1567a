(* Only OCaml 4 has buckets. *)
let () = try print_int (Gc.get_bucket (-1)) with e -> print_endline (Printexc.to_string e)
