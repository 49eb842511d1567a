(* Numbers to text and back. A digest stands for each large family of results. *)
external format_float : string -> float -> string = "caml_format_float"
external format_int : string -> int -> string = "caml_format_int"
external format_int32 : string -> int32 -> string = "caml_int32_format"
external format_int64 : string -> int64 -> string = "caml_int64_format"

let digest name lines = Printf.printf "%s %s\n" name Digest.(to_hex (string (String.concat "|" lines)))
let ( let* ) list f = List.concat_map f list

let formats letter =
  let* flags = [ ""; "-"; "0"; "+"; " "; "#"; "+0"; "-0#"; "+ " ] in
  let* size = [ ""; "12"; "."; ".1"; "9.4"; ".17"; "30.25" ] in
  [ "%" ^ flags ^ size ^ letter ]

let floats =
  let random = Random.State.make [| 1 |] in
  [ 0.; -0.; 0.5; 1.5; 2.5; 0.125; 9.995; 1e-5; 1e-4; 1e15; 1e22; 5e-324; max_float; infinity; nan ]
  @ List.init 10 (fun _ -> -.Int64.float_of_bits (Random.State.int64 random Int64.max_int))

let () =
  [ "d"; "u"; "x"; "X"; "o" ] |> List.iter (fun letter ->
    digest letter
      (let* format = formats letter in
       let* n = [ 0; 1; -1; 255; max_int; min_int ] in
       [ format_int format n; format_int32 format (Int32.of_int n); format_int64 format (Int64.of_int n) ]));
  [ "f"; "e"; "E"; "g"; "G" ] |> List.iter (fun letter ->
    digest letter (let* format = formats letter in List.map (format_float format) floats));
  digest "h"
    (let* x = floats in
     Printf.sprintf "%h %+H % h %F" x x x x :: List.init 16 (fun places -> Printf.sprintf "%.*h" places x));
  floats |> List.iter (fun x ->
    assert (compare (float_of_string (Printf.sprintf "%h" x)) x = 0);
    assert (compare (float_of_string (Printf.sprintf "%.17g" x)) x = 0))

let attempt read show text = try show (read text) with Failure message -> message

let () =
  [ ""; "-"; "+7"; "0_1_"; "_1"; "0x"; "0b101"; "-0o17"; "0u4294967295"; "2147483648"; "-2147483648";
    "0xffffffffffffffff"; "4611686018427387904"; "-4611686018427387904"; "9223372036854775808"; " 1";
    "1 "; "1e3"; ".5"; "5."; "."; "1e"; "0x1.8p-1"; "0x1p"; "0x.8"; "-inf"; "Infinity"; "1e-400";
    "0x1.fffffffffffff8p1023"; "0x1.8p-1074"; "1\000" ]
  |> List.iter (fun text ->
    Printf.printf "%S: %s, %s, %s, %s, %s\n" text
      (attempt int_of_string string_of_int text)
      (attempt Int32.of_string Int32.to_string text)
      (attempt Int64.of_string Int64.to_string text)
      (attempt Nativeint.of_string Nativeint.to_string text)
      (attempt float_of_string (Printf.sprintf "%h") text))
