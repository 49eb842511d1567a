(* Effects cross the frames of the library and of methods, in ocamlc's order of evaluation. *)
type _ Effect.t += Order : int * int -> int Effect.t | Next : int Effect.t

let next () = Effect.perform Next

let body () =
  let sorted = List.sort (fun a b -> Effect.perform (Order (a, b))) [ 3; 1; 4; 1; 5; 9; 2; 6 ] in
  List.iter (Printf.printf "%d ") (List.map (fun n -> (n * 100) + next ()) sorted);
  Array.iter (Printf.printf "%d ") (Array.init 3 (fun _ -> next ()));
  Printf.printf "%t\n" (fun out -> output_string out (string_of_int (next ())));
  let counter = object val mutable total = 0 method add = total <- total + next (); total end in
  ignore counter#add;
  Printf.printf "%d\n" counter#add;
  Printf.printf "%d\n" (next () - next ())

let () =
  let count = ref 0 in
  try body () with
  | effect Order (a, b), k -> Effect.Deep.continue k (compare b a)
  | effect Next, k -> incr count; Effect.Deep.continue k !count
