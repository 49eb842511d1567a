(* Corners in which OCaml follows the C library or the x86-64 processor. *)
let bits name x = Printf.printf "%s: %Lx\n" name (Int64.bits_of_float x)

let () =
  List.iter
    (fun s -> match float_of_string_opt s with Some x -> bits s x | None -> Printf.printf "%s: none\n" s)
    [ "nan(1)"; "-NAN(0x1f)"; "nan(017)"; "nan(abc)"; "nan()"; "nan("; "nan(1) "; "infinit" ]

let () =
  List.iter
    (fun x ->
      Printf.printf "%g: %d %ld %Ld %nd\n" x (int_of_float x) (Int32.of_float x) (Int64.of_float x)
        (Nativeint.of_float x))
    [ nan; infinity; neg_infinity; 1e19; -1e19; 5e18; 3e9; -3e9; 2147483647.5; -2147483648.5; -1.5 ]

(* A closed channel keeps a position: the end of its buffer. *)
let () =
  let file = Filename.temp_file "corners" "" in
  let out = open_out file in
  output_string out "one\ntwo\n";
  close_out out;
  let input = open_in file in
  ignore (input_line input);
  let before = pos_in input in
  close_in input;
  close_in input;
  Sys.remove file;
  Printf.printf "positions: %d %d %d\n" before (pos_in input) (pos_out out)

(* A channel moves whole buffers. *)
let () =
  let file = Filename.temp_file "corners" "" in
  let out = open_out file in
  output_string out "a";
  output_string out (String.make 140_000 'b');
  let written = out_channel_length out in
  close_out out;
  Printf.printf "buffers: %d %d\n" written (input (open_in file) (Bytes.create 100_000) 0 100_000);
  Sys.remove file

let () =
  List.iter
    (fun f -> print_endline (try f () with e -> String.escaped (Printexc.to_string e)))
    [ (fun () -> string_of_float (ldexp 1. (1 lsl 32)));
      (fun () -> string_of_int (Sys.command "\000")) ]

let () =
  List.iter
    (fun make -> try make (); print_endline "made" with Out_of_memory -> print_endline "out of memory")
    [ (fun () -> ignore (Sys.opaque_identity (Bytes.create (1 lsl 50))));
      (fun () -> ignore (Sys.opaque_identity (Array.make Sys.max_array_length 0)));
      (fun () -> ignore (Sys.opaque_identity (Array.create_float (1 lsl 45)))) ]
