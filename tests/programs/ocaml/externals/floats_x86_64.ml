(* Floats whose bits depend on the processor. *)
let bits name x = Printf.printf "%s: %Lx\n" name (Int64.bits_of_float x)

(* Of two NaNs, the first operand gives the result. *)
let[@inline never] add a b = a +. b
let[@inline never] mul a b = a *. b
let[@inline never] add_nan a = a +. nan
let[@inline never] add_element (a : float array) b = a.(0) +. b

let () =
  let p = Int64.float_of_bits 0x7ff8000000000002L and m = Int64.float_of_bits 0xfff8000000000004L in
  List.iter
    (fun (a, b) -> List.iter (bits "two NaNs") [ add a b; mul a b; add_nan a; add_element [| a |] b ])
    [ (p, m); (m, p) ];
  List.iter (bits "new NaN") [ 0. /. 0.; infinity -. infinity; sqrt (-1.); mod_float 1. 0.; Float.acosh 0. ]

(* The C library rounds these differently where it has a fused multiply-add. *)
let () =
  let term i = Float.erfc (float i /. 7.) *. Float.cbrt (float i) in
  Printf.printf "erfc: %h\n" (List.fold_left (fun s i -> s +. term i) 0. (List.init 9 Fun.id))
