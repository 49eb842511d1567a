(* Raises an exception through three frames and catches it, over and over. *)
exception Found

let[@inline never] third i = if i >= 0 then raise Found else i
let[@inline never] second i = 1 + third i
let[@inline never] first i = 1 + second i

let () =
  let caught = ref 0 in
  for i = 1 to 200_000_000 do
    try ignore (first i) with Found -> incr caught
  done;
  print_int !caught;
  print_newline ()
