(* A match sees a tag that has been changed. Only OCaml 4 has Obj.set_tag. *)
let[@inline never] id x = x

type side = Left of int | Right of int

let () =
  let s = Left (id 1) in
  let number () = match s with Left n -> n | Right n -> -n in
  let before = number () in
  (Obj.set_tag [@alert "-deprecated"]) (Obj.repr s) 1;
  Printf.printf "%d %d\n" before (number ())
