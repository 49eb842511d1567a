(* A lazy value may be suspended while it is being forced. *)
open Effect.Deep

type _ Effect.t += Need : int Effect.t

let show name l =
  Printf.printf "%s: %s\n" name (try string_of_int (Lazy.force l) with e -> Printexc.to_string e)

let fresh () = lazy (print_endline "computing"; 1 + Effect.perform Need)

let () =
  let l = fresh () in
  (try show "first" l with effect Need, k -> show "meanwhile" l; continue k 41);
  show "again" l;
  let l = fresh () in
  (try show "cancelled" l with effect Need, k -> discontinue k Exit);
  show "again" l;
  let l = fresh () in
  (try show "dropped" l with effect Need, _ -> ());
  show "after the drop" l;
  show "unhandled" (fresh ())
