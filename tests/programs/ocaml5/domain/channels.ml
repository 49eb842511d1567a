(* In_channel and Out_channel: buffering, big arrays, and what Sys says of the file. *)
let file = Filename.temp_file "channels" ""
let contents () = In_channel.with_open_bin file In_channel.input_all

let () =
  Out_channel.with_open_text file (fun out ->
    output_string out "one\n";
    Printf.printf "%b %S\n" (Out_channel.is_buffered out) (contents ());
    Out_channel.set_buffered out false;
    Printf.printf "%b %S\n" (Out_channel.is_buffered out) (contents ());
    output_char out 't';
    output_string out "wo\n";
    Printf.printf "%S\n" (contents ());
    Out_channel.set_buffered out true;
    let letters = Bigarray.(Array1.init char c_layout 10 (fun i -> Char.chr (97 + i))) in
    Out_channel.output_bigarray out (Bigarray.Array1.sub letters 2 6) 1 4;
    Printf.printf "%S %b %b\n" (contents ()) (Out_channel.is_binary_mode out) (Out_channel.isatty out));
  print_endline (String.concat "|" (In_channel.with_open_text file In_channel.input_lines));
  In_channel.with_open_bin file (fun input ->
    let room = Bigarray.(Array1.init char c_layout 8 (fun _ -> '.')) in
    In_channel.seek input 8L;
    let count = In_channel.input_bigarray input (Bigarray.Array1.sub room 1 7) 1 6 in
    let more = In_channel.really_input_bigarray input room 0 1 in
    Printf.printf "%d %s %b\n" count (String.init 8 (Bigarray.Array1.get room)) (more = None));
  Printf.printf "%b %b\n" (Sys.is_regular_file file) (Sys.is_regular_file (Filename.dirname file));
  Sys.remove file
