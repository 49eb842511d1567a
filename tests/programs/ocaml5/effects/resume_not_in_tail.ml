(* Each clause waits for the rest of the body, so the handler's stack grows with every effect. *)
type _ Effect.t += Emit : int -> unit Effect.t

let collect f = match f () with () -> [] | effect Emit n, k -> n :: Effect.Deep.continue k ()

let () =
  let all = collect (fun () -> for i = 1 to 1000 do Effect.perform (Emit (i * i)) done) in
  Printf.printf "%d %d %d\n" (List.length all) (List.hd all) (List.fold_left ( + ) 0 all);
  try List.iter (fun n -> Effect.perform (Emit n)) [ 1; 2; 3 ] with
  | effect Emit n, k ->
    Printf.printf "before %d\n" n;
    Effect.Deep.continue k ();
    Printf.printf "after %d\n" n
