(* Ten thousand tasks that are all alive at once, and yield to one another in turn. *)
open Effect.Deep

type _ Effect.t += Fork : (unit -> unit) -> unit Effect.t | Yield : unit Effect.t

let run main =
  let ready = Queue.create () in
  let next () = if not (Queue.is_empty ready) then continue (Queue.pop ready) () in
  let rec spawn task =
    match task () with
    | () -> next ()
    | effect Yield, k ->
      Queue.push k ready;
      next ()
    | effect Fork child, k ->
      Queue.push k ready;
      spawn child
  in
  spawn main

let checksum = ref 0

(* Each task forks two more, so that all start before the first ends. *)
let rec task id () =
  List.iter (fun child -> if child <= 10_000 then Effect.perform (Fork (task child))) [ 2 * id; (2 * id) + 1 ];
  for round = 1 to 400 do
    checksum := ((!checksum * 31) + id + round) land 0xFFFFFFF;
    Effect.perform Yield
  done

let () =
  run (task 1);
  Printf.printf "%d\n" !checksum
