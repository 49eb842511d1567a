(* A collection on an inner stack keeps what the stacks around it and their handlers hold. *)
type _ Effect.t += Fetch : int -> string Effect.t

let rec level n =
  if n = 0 then begin
    Gc.full_major ();
    List.init 5 (fun i -> Gc.minor (); Effect.perform (Fetch (i + 1)))
  end
  else
    let for_the_clause = "clause" ^ string_of_int n and for_later = "frame" ^ string_of_int n in
    let inner =
      try level (n - 1)
      with effect Fetch m, k when m = n -> Gc.full_major (); Effect.Deep.continue k for_the_clause
    in
    for_later :: inner

let () = print_endline (String.concat " " (level 5))
