(* Marshal writes OCaml's bytes, and reads them back with their sharing. *)
type t = { name : string; mutable next : t option; weights : float array }

let show value flags =
  let text = Marshal.to_string value flags in
  Printf.printf "%d %s\n" (String.length text) (Digest.to_hex (Digest.string text));
  Marshal.from_string text 0

let same value = assert (compare (show value []) value = 0)

let () =
  List.iter same [ 0; 63; 64; -1; 127; 128; -129; 32767; 32768; 1 lsl 30; -(1 lsl 30); max_int; min_int ];
  List.iter (fun length -> same (String.make length 'x')) [ 0; 31; 32; 255; 256; 70000 ];
  List.iter (fun length -> same (Array.init length float_of_int)) [ 0; 1; 255; 256 ];
  same (1.5, -3l, Int64.min_int, 5n, Nativeint.max_int, `Tag "x", [| Some () ; None |]);
  same (List.init 3000 (fun i -> (i, string_of_int i)));
  let shared = String.make 3 'a' in
  let (a, b) : string * string = show (shared, shared) [] in
  let (c, d) : string * string = show (shared, shared) [ No_sharing ] in
  Printf.printf "%b %b\n" (a == b) (c == d);
  let ring = { name = "ring"; next = None; weights = [| 0.25 |] } in
  ring.next <- Some ring;
  let copy : t = show ring [] in
  Printf.printf "%s %b\n" copy.name (Option.get copy.next == copy);
  same (Bigarray.Array1.of_array Nativeint C_layout [| 1n; 2n |]);
  same (Bigarray.Array1.of_array Int C_layout [| 1; 2 |]);
  (try ignore (show (fun x -> x + String.length shared) []) with Invalid_argument why -> print_endline why);
  try ignore (Marshal.to_buffer (Bytes.create 22) 0 22 ring []) with Failure why -> print_endline why
