(* The exception is raised where the effect was performed. *)
open Effect.Deep

type _ Effect.t += Read : string Effect.t

let feeding (lines : string list) f =
  let rest = ref lines in
  try f () with
  | effect Read, k ->
    (match !rest with
     | [] -> discontinue k End_of_file
     | line :: more -> rest := more; continue k line)

let rec total sum =
  match Effect.perform Read with
  | line -> total (sum + int_of_string line)
  | exception End_of_file -> sum

let () =
  Printf.printf "%d\n" (feeding [ "1"; "20"; "300" ] (fun () -> total 0));
  Printf.printf "%d\n" (feeding [] (fun () -> let first = total 5 in total first));
  (try print_endline (feeding [] (fun () -> Effect.perform Read)) with End_of_file -> print_endline "escaped");
  try print_endline (Effect.perform Read) with
  | Exit -> print_endline "with a backtrace"
  | effect Read, k -> discontinue_with_backtrace k Exit (Printexc.get_callstack 0)
