(* Channels and the file system, with the words of each error. *)
let attempt f =
  try ignore (f ()); print_endline "fine" with
  | Sys_error message -> print_endline (String.escaped message)
  | End_of_file -> print_endline "End_of_file"

let () =
  Sys.mkdir "folder" 0o755;
  let out = open_out_bin "folder/file" in
  output_string out "first\n";
  output_string out (String.make 200_000 'x');
  output_char out '\n';
  output_binary_int out (-2);
  Printf.printf "%d %Ld\n" (pos_out out) (LargeFile.pos_out out);
  seek_out out 0;
  output_byte out (256 + Char.code 'F');
  close_out out;
  attempt (fun () -> flush out; close_out out);
  attempt (fun () -> output_char out 'x');
  let out = open_out_gen [ Open_append ] 0 "folder/file" in
  output_string out "last";
  close_out out

let () =
  let file = open_in "folder/file" in
  print_endline (input_line file);
  Printf.printf "%d\n" (in_channel_length file);
  Printf.printf "%d\n" (String.length (input_line file));
  Printf.printf "%d\n" (input_binary_int file);
  print_endline (input_line file);
  attempt (fun () -> input_line file);
  attempt (fun () -> input_char file);
  attempt (fun () -> seek_in file (-2));
  LargeFile.seek_in file 2L;
  print_endline (Digest.to_hex (Digest.channel file 3));
  Printf.printf "%d\n" (pos_in file);
  attempt (fun () -> Digest.channel file 1_000_000);
  close_in file;
  attempt (fun () -> input_char file);
  print_endline (Digest.to_hex (Digest.file "folder/file"))

let () =
  attempt (fun () -> open_in "missing");
  attempt (fun () -> open_in "a\000b");
  attempt (fun () -> input_line (open_in "folder"));
  attempt (fun () -> open_out_gen [ Open_creat; Open_excl ] 0o600 "folder/file");
  attempt (fun () -> Sys.rmdir "folder");
  attempt (fun () -> Sys.rename "missing" "other");
  attempt (fun () -> Sys.is_directory "missing");
  Sys.chdir "folder";
  print_endline (Filename.basename (Sys.getcwd ()));
  Sys.rename "file" "\255";
  Array.iter (Printf.printf "%S\n") (Sys.readdir ".");
  Sys.remove "\255";
  Printf.printf "%b %b\n" (Sys.file_exists "\255") (Sys.is_directory ".");
  flush stdout;
  Printf.printf "%d\n" (Sys.command "echo from the shell; exit 7");
  [ ""; "a=b"; "a\000" ] |> List.iter (fun name -> assert (Sys.getenv_opt name = None));
  assert (Sys.getenv_opt "PATH" <> None && Sys.argv == Sys.argv && Sys.time () >= 0.)
