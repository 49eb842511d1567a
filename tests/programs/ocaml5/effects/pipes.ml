(* A sieve of coroutines that pull from one another. *)
open Effect.Deep

type _ Effect.t += Send : int -> unit Effect.t | Receive : int Effect.t
type source = Source of (unit -> int * source)

let source_of producer =
  Source (fun () ->
    match producer () with
    | () -> raise End_of_file
    | effect Send n, k -> (n, Source (fun () -> continue k ())))

let pipe producer consumer () =
  let source = ref (source_of producer) in
  try consumer () with
  | effect Receive, k ->
    let (Source pull) = !source in
    (match pull () with
     | n, rest -> source := rest; continue k n
     | exception End_of_file -> discontinue k End_of_file)

let numbers () = for n = 2 to 60 do Effect.perform (Send n) done

let rec without p () =
  let n = Effect.perform Receive in
  if n mod p <> 0 then Effect.perform (Send n);
  without p ()

let rec sieve () =
  let p = Effect.perform Receive in
  Printf.printf "%d " p;
  pipe (without p) sieve ()

let () = try pipe numbers sieve () with End_of_file -> print_endline "end"
