(* Where an exception goes when it is raised in the body, in a clause, or after a resume. *)
open Effect.Deep

type _ Effect.t += Tick : unit Effect.t

let attempt name f =
  Printf.printf "%s: %s\n" name (try f () with Failure why -> "outside got " ^ why)

let () =
  attempt "body" (fun () -> try failwith "a" with effect Tick, k -> continue k ());
  attempt "after a resume" (fun () ->
    match Effect.perform Tick; failwith "b" with
    | s -> s
    | exception Failure why -> "the handler got " ^ why
    | effect Tick, k -> continue k ());
  attempt "effect clause" (fun () ->
    match (try Effect.perform Tick; "" with Failure _ -> "the body got it") with
    | s -> s
    | exception Failure _ -> "the handler got it"
    | effect Tick, _ -> failwith "c");
  attempt "value clause" (fun () ->
    match Effect.perform Tick with
    | () -> failwith "d"
    | exception Failure _ -> "the handler got it"
    | effect Tick, k -> continue k ());
  attempt "around the resume" (fun () ->
    try Effect.perform Tick; failwith "e"
    with effect Tick, k -> (try continue k () with Failure why -> "the clause got " ^ why));
  attempt "a try is kept" (fun () ->
    try (try Effect.perform Tick; failwith "f" with Failure why -> "the body got " ^ why)
    with effect Tick, k -> (try continue k () with Failure _ -> "the clause got it"))
