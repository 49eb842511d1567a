(* Domain.DLS, with more keys than its first array holds, and the rest of Domain that needs no spawn. *)
let () =
  let made = ref 0 in
  let keys = List.init 40 (fun i -> Domain.DLS.new_key (fun () -> incr made; float i)) in
  List.iteri (fun i key -> if i mod 4 = 0 then Domain.DLS.set key 0.5) keys;
  Gc.full_major ();
  let sum () = List.fold_left (fun sum key -> sum +. Domain.DLS.get key) 0. keys in
  let first = sum () in
  let second = sum () in
  Printf.printf "%g %g %d\n" first second !made

let () =
  Domain.cpu_relax ();
  Sys.poll_actions ();
  Printf.printf "%b %d %d %b\n" (Domain.is_main_domain ()) (Domain.self () :> int) (Domain.self_index ())
    (Domain.recommended_domain_count () >= 1);
  at_exit (fun () -> print_endline "the program's at_exit");
  Domain.at_exit (fun () -> print_endline "the domain's at_exit");
  Format.printf "@[<v 2>Format keeps@,its state there@]@."
