(* Async and await, where a failed task fails those that wait for it. *)
open Effect.Deep

type 'a state = Waiting of ('a, unit) continuation list | Settled of ('a, exn) result
type _ Effect.t +=
  | Async : (unit -> 'a) -> 'a state ref Effect.t
  | Await : 'a state ref -> 'a Effect.t
  | Pause : unit Effect.t

let async f = Effect.perform (Async f)
let await p = Effect.perform (Await p)
let jobs = Queue.create ()
let wake k = function Ok v -> continue k v | Error e -> discontinue k e

let settle promise outcome =
  (match !promise with
   | Waiting ks -> List.iter (fun k -> Queue.push (fun () -> wake k outcome) jobs) (List.rev ks)
   | Settled _ -> assert false);
  promise := Settled outcome

let rec start : type a. a state ref -> (unit -> a) -> unit = fun promise f ->
  match f () with
  | v -> settle promise (Ok v)
  | exception e -> settle promise (Error e)
  | effect Pause, k -> Queue.push (continue k) jobs
  | effect Async g, k ->
    let child = ref (Waiting []) in
    Queue.push (fun () -> start child g) jobs;
    continue k child
  | effect Await p, k ->
    (match !p with Settled outcome -> wake k outcome | Waiting ks -> p := Waiting (k :: ks))

let rec fib n =
  if n < 2 then (Effect.perform Pause; n)
  else
    let a = async (fun () -> fib (n - 1)) in
    let b = async (fun () -> fib (n - 2)) in
    let a = await a in
    a + await b

let main () =
  Printf.printf "fib: %d\n" (fib 8);
  let broken = async (fun () -> Effect.perform Pause; failwith "broken") in
  let relay = async (fun () -> await broken ^ "!") in
  try print_endline (await relay) with Failure why -> print_endline ("caught " ^ why)

let () =
  start (ref (Waiting [])) main;
  while not (Queue.is_empty jobs) do Queue.pop jobs () done
