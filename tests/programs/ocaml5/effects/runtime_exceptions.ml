(* Exceptions from checks and from externals unwind through several handlers. *)
type _ Effect.t += Number : int Effect.t | Other : unit Effect.t

let rec wrapped n f =
  if n = 0 then f () else try wrapped (n - 1) f with effect Other, k -> Effect.Deep.continue k ()

let attempt f =
  match wrapped 3 (fun () -> f (Effect.perform Number)) with
  | n -> Printf.printf "%d\n" n
  | exception e -> print_endline (Printexc.to_string e)
  | effect Number, k -> Effect.Deep.continue k 0

let () =
  attempt (fun n -> 1 / n);
  attempt (fun n -> [| 1 |].(n + 1));
  attempt (fun n -> int_of_string (String.make n 'x'));
  attempt (fun n -> List.assoc n []);
  attempt (fun n -> compare (fun x -> x + n) succ);
  attempt succ
