(* Bulk operations, across generations and with empty arrays of either sort. *)
let attempt f = try ignore (f ()); print_endline "fine" with Invalid_argument message -> print_endline message
let strings array = print_endline (String.concat "," (Array.to_list array))
let floats array = strings (Array.map string_of_float array)

let () =
  attempt (fun () -> Array.make (-1) 0);
  attempt (fun () -> Array.make (Sys.max_array_length + 1) 0.);
  attempt (fun () -> Float.Array.create (-1));
  attempt (fun () -> Bytes.create (-1));
  attempt (fun () -> Bytes.create (Sys.max_string_length + 1));
  attempt (fun () -> Obj.double_field (Obj.repr [| 1. |]) 1)

let () =
  floats (Array.concat [ [||]; [| 1.; 2. |]; Array.create_float 0; Array.make 1 3. ]);
  floats (Array.append [||] (Array.sub [| 1.; 2.; 3. |] 1 2));
  Array.blit [||] 0 [| 1. |] 1 0;
  Array.fill [||] 0 0 1.;
  let row = Array.init 5 float in
  Array.blit row 0 row 1 3;
  Array.fill row 4 1 9.;
  floats row

let () =
  let old = Array.make 5000 "" in
  Gc.full_major ();
  Array.fill old 1 2 (String.make 2 'f');
  Array.blit (Array.init 2 string_of_int) 0 old 3 2;
  Array.blit old 2 old 3 3;
  let copy = Array.append old [| String.make 1 'e' |] in
  Gc.minor ();
  strings (Array.sub old 0 7);
  strings (Array.sub copy 4999 2);
  let bytes = Bytes.of_string "abcdef" in
  Bytes.blit bytes 0 bytes 2 3;
  Bytes.fill bytes 0 1 '_';
  print_endline (Bytes.to_string bytes)
