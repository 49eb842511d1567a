(* Dynarray, the externals of Float.Array, and big arrays of 16-bit floats. *)
let floats list = print_endline (String.concat " " (List.map (Printf.sprintf "%h") list))

let () =
  let d = Dynarray.create () in
  for i = 1 to 20 do Dynarray.add_last d (float i) done;
  Dynarray.append_array d [| 0.5; 0.25 |];
  ignore (Dynarray.pop_last d);
  floats (Array.to_list (Dynarray.to_array (Dynarray.filter (fun x -> x < 3.) d)));
  floats (Dynarray.to_list (Dynarray.of_array [| 1.5 |]) @ Dynarray.to_list (Dynarray.make 2 2.5));
  try Dynarray.iter (fun _ -> Dynarray.clear d) d with Invalid_argument why -> print_endline why

let () =
  let open Float.Array in
  let a = append (make 3 1.) (make 2 2.) in
  fill a 1 2 9.;
  floats (to_list (sub a 2 3) @ to_list (append (make 0 1.) (sub a 0 0)));
  try ignore (make (-1) 0.) with Invalid_argument why -> print_endline why

let () =
  let open Bigarray in
  let numbers = [| 0.1; -0.; 65504.; 65520.; 1e-7; 1e-9; 1.00048828125; 1.000488281251; neg_infinity |] in
  let a = Array1.of_array float16 c_layout numbers in
  floats (List.init (Array1.dim a) (fun i -> a.{i}));
  let message = Marshal.to_string a [] in
  Printf.printf "%d %d %b %s\n" (Array1.size_in_bytes a) (Hashtbl.hash a) (a = Marshal.from_string message 0)
    (Digest.to_hex (Digest.string message));
  a.{0} <- nan;
  Printf.printf "%b %d %d\n" (a = a) (compare a a) (Hashtbl.hash a)
