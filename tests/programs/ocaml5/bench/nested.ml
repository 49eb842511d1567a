(* Each effect passes through a hundred handlers that decline it. *)
open Effect.Deep

type _ Effect.t += Next : int Effect.t | Log : string -> unit Effect.t

let rec nest depth f =
  if depth = 0 then f ()
  else
    try nest (depth - 1) f
    with effect Log line, k ->
      Printf.printf "%d: %s\n" depth line;
      continue k ()

let body () =
  let sum = ref 0 in
  for _ = 1 to 300_000 do
    sum := !sum + Effect.perform Next
  done;
  Effect.perform (Log (string_of_int !sum))

let () =
  let count = ref 0 in
  try nest 100 body
  with effect Next, k ->
    incr count;
    continue k !count
