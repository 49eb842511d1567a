(* Round-robin tasks that fork and yield. *)
open Effect.Deep

type _ Effect.t += Fork : (unit -> unit) -> unit Effect.t | Yield : unit Effect.t

let run main =
  let ready = Queue.create () in
  let next () = match Queue.take_opt ready with Some k -> continue k () | None -> () in
  let rec spawn task =
    match task () with
    | () -> next ()
    | exception e -> print_endline ("died of " ^ Printexc.to_string e); next ()
    | effect Yield, k -> Queue.push k ready; next ()
    | effect Fork child, k -> Queue.push k ready; spawn child
  in
  spawn main

let rec worker name depth () =
  for round = 1 to 2 do
    Printf.printf "%s %d\n" name round;
    if depth > 0 then Effect.perform (Fork (worker (name ^ string_of_int round) (depth - 1)));
    Effect.perform Yield
  done;
  if name = "t12" then failwith name

let () = run (worker "t" 2); print_endline "all done"
