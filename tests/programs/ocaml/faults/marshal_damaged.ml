(* A truncated message is refused. One with a changed byte is refused or gives some well-formed value.
   OCaml itself may crash on these, so the expected output is not OCaml's. *)
let sample () =
  let shared = List.init 5 string_of_int in
  let grid = Bigarray.(Array2.init int16_signed c_layout 2 3 ( + )) in
  (shared, shared, [| 1.5; 2.5 |], 3.5, 7l, 8L, 9n, max_int, String.make 40 'x', Array.make 9 0, grid)

let kept = sample ()
let message = Marshal.to_bytes kept []

let from_file bytes =
  let file = "message.bin" in
  let output = open_out_bin file in
  output_bytes output bytes;
  close_out output;
  let input = open_in_bin file in
  Fun.protect ~finally:(fun () -> close_in input; Sys.remove file) (fun () -> (input_value input : Obj.t))

let () =
  for length = 1 to Bytes.length message - 1 do
    match from_file (Bytes.sub message 0 length) with
    | _ -> Printf.printf "the first %d bytes were accepted\n" length
    | exception Failure _ -> ()
  done;
  let refused = ref 0 in
  Bytes.iteri
    (fun at _ ->
      for byte = 0 to 255 do
        let damaged = Bytes.cat message (Bytes.make 16 '\000') in
        Bytes.set_uint8 damaged at byte;
        match (Marshal.from_bytes damaged 0 : Obj.t) with
        | value -> ignore (Marshal.to_string value [])
        | exception Failure _ -> incr refused
        (* The library itself compares the stated length with the buffer's. *)
        | exception Invalid_argument _ when at < 8 -> ()
      done;
      Gc.full_major ())
    message;
  Printf.printf "many are refused: %b\n" (!refused > 64 * Bytes.length message);
  Printf.printf "the original is whole: %b\n" (kept = sample () && Marshal.from_bytes message 0 = kept)
