(* A variable that is called param is no pattern, and its mutable field is read in its turn. *)
type counter = { mutable count : int }
let shared = { count = 0 }
let[@inline never] bump () = shared.count <- shared.count + 1
let[@inline never] read param = bump (); param.count
let () = Printf.printf "%d\n" (read shared)
