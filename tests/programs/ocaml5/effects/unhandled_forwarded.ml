(* If every handler declines, Unhandled is raised at the perform, with the handlers still in place. *)
type _ Effect.t += Lost : int Effect.t | Known : int -> int Effect.t

let rec under n f =
  if n = 0 then f ()
  else
    match under (n - 1) f with
    | v -> v
    | exception e -> Printf.printf "through %d\n" n; raise e
    | effect Known m, k when m = n -> Effect.Deep.continue k (n * 11)

let () =
  let recovering () =
    let lost = try Effect.perform Lost with Effect.Unhandled Lost -> 1000 in
    let inner = Effect.perform (Known 1) in
    lost + inner + Effect.perform (Known 3)
  in
  Printf.printf "%d\n" (under 3 recovering);
  try ignore (under 3 (fun () -> Effect.perform (Known 7)))
  with Effect.Unhandled (Known n) -> Printf.printf "nobody knows %d\n" n
