(* The fields of a parameter that is a pattern are loaded early, where that is right. *)
let live_arrays () = Gc.compact (); (Gc.stat ()).live_words / 100_000
let big () = Sys.opaque_identity (Array.make 100_000 0)

let[@inline never] tuple (a, n) = let length = Array.length a in let live = live_arrays () in live + n - length
let[@inline never] later _ (a, n) = ignore (Sys.opaque_identity a); fun () -> live_arrays () + n
let () = Printf.printf "%d\n" (tuple (Sys.opaque_identity (big (), 100_000)))
let () = Printf.printf "%d\n" (Sys.opaque_identity (later () (Sys.opaque_identity (big (), 0))) ())

(* An exception has the fields of only one case. *)
exception Three of int * int * int
exception One of int
let[@inline never] third = function Three (_, _, c) -> c | _ -> -1
let[@inline never] last = function Three (_, _, c) -> c | One a -> a | _ -> -1
let () = List.iter (fun e -> Printf.printf "%d %d\n" (third e) (last e)) [ Three (1, 2, 3); One 4; Exit ]

(* A mutable field is read when the pattern is matched. *)
type counter = { mutable count : int }
let shared = { count = 0 }
let[@inline never] after ?(by = shared.count <- 5; 1) { count } = count + by
let () = Printf.printf "%d\n" (after shared)
