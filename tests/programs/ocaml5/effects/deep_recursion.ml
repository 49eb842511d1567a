(* A stack grows while it is handled, is suspended when deep, and unwinds after the resume. *)
type _ Effect.t += Bottom : int Effect.t | Mark : int -> unit Effect.t

let rec descend n =
  if n = 0 then Effect.perform Bottom
  else begin
    if n mod 10_000 = 0 then Effect.perform (Mark n);
    let below = descend (n - 1) in
    if n mod 25_000 = 0 then Effect.perform (Mark (-n));
    below + 1
  end

let rec depth n = if n = 0 then 0 else 1 + depth (n - 1)

let () =
  match descend 50_000 with
  | n -> Printf.printf "%d\n" n
  | effect Mark n, k -> Printf.printf "at %d\n" n; Effect.Deep.continue k ()
  | effect Bottom, k -> Effect.Deep.continue k (depth 50_000)
