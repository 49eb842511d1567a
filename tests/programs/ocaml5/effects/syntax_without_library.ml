(* The effect syntax calls the primitives itself, so this program does not mention Effect at all. *)
type _ eff += Stop : int -> 'a eff

external perform : 'a eff -> 'a = "%perform"

let product numbers =
  try List.fold_right (fun n rest -> if n = 0 then perform (Stop 0) else n * rest) numbers 1
  with effect Stop n, _ -> n

let () =
  List.iter (fun l -> print_int (product l); print_newline ()) [ [ 2; 3; 4 ]; [ 2; 0; 4 ] ]
