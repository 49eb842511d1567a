(* Tasks share the domain's atomics, local state and mutexes. *)
type _ Effect.t += Yield : unit Effect.t

let ready : (unit -> unit) Queue.t = Queue.create ()
let spawn f = Queue.push (fun () -> try f () with effect Yield, k -> Queue.push (Effect.Deep.continue k) ready) ready
let tickets = Atomic.make 0
let last = Domain.DLS.new_key (fun () -> "nobody")
let lock = Mutex.create ()

let task name () =
  let ticket = Atomic.fetch_and_add tickets 1 in
  while not (Mutex.try_lock lock) do
    Printf.printf "%s waits\n" name;
    Effect.perform Yield
  done;
  Printf.printf "%s has ticket %d, after %s\n" name ticket (Domain.DLS.get last);
  Domain.DLS.set last name;
  Effect.perform Yield;
  Mutex.unlock lock

let () =
  List.iter (fun name -> spawn (task name)) [ "a"; "b"; "c" ];
  while not (Queue.is_empty ready) do Queue.pop ready () done;
  Printf.printf "%d %s\n" (Atomic.get tickets) (Domain.DLS.get last)
