(* A loop that waits for a signal's handler, or for a finaliser, ends. *)
let send signal = ignore (Sys.command (Printf.sprintf "kill -%s $PPID" signal))

let () =
  let seen = ref 0 in
  Sys.set_signal Sys.sigusr1 (Signal_handle (fun number -> seen := number));
  send "USR1";
  while !seen = 0 do ignore (Sys.opaque_identity (ref 0)) done;
  Printf.printf "handled: %b\n" (!seen = Sys.sigusr1);
  (match Sys.signal Sys.sigusr1 Signal_ignore with
   | Signal_handle _ -> print_endline "it had a handler"
   | _ -> ());
  send "USR1";
  let freed = ref false in
  Gc.finalise_last (fun () -> freed := true) (ref !seen);
  while not !freed do ignore (Sys.opaque_identity (Array.make 100 0)) done;
  print_endline "freed"

(* Ctrl-C ends a wait for input. *)
let () =
  let pipe = Filename.temp_file "signals" ".pipe" in
  Sys.remove pipe;
  Sys.catch_break true;
  let silent_writer = "(command -p sleep 0.5; kill -INT $PPID; command -p sleep 5) >\"$pipe\" 2>/dev/null &" in
  ignore (Sys.command (Printf.sprintf "pipe=%s; command -p mkfifo \"$pipe\"; %s" (Filename.quote pipe) silent_writer));
  (try print_endline (input_line (open_in pipe)) with Sys.Break -> print_endline "interrupted");
  Sys.remove pipe
