(* MD5 and BLAKE2, of strings, bytes and files, and the hashes of strings and numbers. *)
let text = String.init 9000 (fun i -> Char.chr (i * 7 mod 256))

let show (module D : Digest.S) =
  let file = Filename.temp_file "digest" "" in
  Out_channel.with_open_bin file (fun out -> output_string out text);
  List.iter (fun d -> print_endline (D.to_hex d)) [ D.string ""; D.subbytes (Bytes.of_string text) 3 200; D.file file ];
  In_channel.with_open_bin file (fun input ->
    Printf.printf "%b " (D.channel input 5000 = D.substring text 0 5000);
    try ignore (D.channel input 5000) with End_of_file -> print_endline "too short");
  Sys.remove file

let () =
  List.iter show Digest.[ (module MD5); (module BLAKE128); (module BLAKE256); (module BLAKE512) ];
  Printf.printf "%d %d %d %d %d\n" (String.hash "abc") (String.seeded_hash 9 text) (Int.hash 7) (Float.hash 1.5) (Bool.hash true)
