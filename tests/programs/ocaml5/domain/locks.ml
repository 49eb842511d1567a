(* Mutexes, conditions and semaphores, as far as nothing has to wait. *)
let attempt name f =
  Printf.printf "%s: %s\n" name (try f (); "fine" with e -> Printexc.to_string e)

let () =
  let m = Mutex.create () and c = Condition.create () in
  let hash = Hashtbl.hash m in
  attempt "unlock" (fun () -> Mutex.unlock m);
  attempt "wait" (fun () -> Condition.wait c m);
  attempt "lock" (fun () -> Mutex.lock m);
  attempt "lock again" (fun () -> Mutex.lock m);
  Printf.printf "%b %b\n" (Mutex.try_lock m) (hash = Hashtbl.hash m);
  attempt "signal" (fun () -> Condition.signal c; Condition.broadcast c; Mutex.unlock m);
  attempt "protect" (fun () -> Mutex.protect m (fun () -> raise Exit));
  Printf.printf "%b %b %b\n" (Mutex.try_lock m) (m = m) (m = Mutex.create ());
  attempt "marshal" (fun () -> ignore (Marshal.to_string m []))

let () =
  let open Semaphore in
  let s = Counting.make 2 and b = Binary.make false in
  Counting.acquire s;
  let second = Counting.try_acquire s in
  let third = Counting.try_acquire s in
  Counting.release s;
  Printf.printf "%b %b %d\n" second third (Counting.get_value s);
  let early = Binary.try_acquire b in
  Binary.release b;
  Binary.acquire b;
  Printf.printf "%b %b\n" early (Binary.try_acquire b)
