(* Random gives OCaml 5's numbers. *)
let draw state =
  let int = Random.State.int state 1000 in
  let wide = Random.State.bits64 state in
  Printf.printf "%d %Ld %h\n" int wide (Random.State.float state 1.)

let () =
  List.iter (Printf.printf "%d ") (List.init 5 (fun _ -> Random.int 100));
  Random.init 42;
  List.iter (Printf.printf "%d ") (List.init 5 (fun _ -> Random.int_in_range ~min:(-9) ~max:9));
  print_newline ();
  let state = Random.State.make [| 1; 2; 3 |] in
  let copy = Random.State.copy state in
  let child = Random.State.split state in
  List.iter draw [ state; child; copy ];
  draw Random.State.(of_binary_string (to_binary_string state));
  draw (Marshal.from_string (Marshal.to_string state []) 0)
