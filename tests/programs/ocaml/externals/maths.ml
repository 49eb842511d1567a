(* Twelve digits, as C libraries differ in the last ones. *)
let show x = if Float.is_nan x then print_string " nan" else Printf.printf " %.12g" x
let inputs = [ -0.; 0.5; -2.5; 30.; 1e-310; infinity; nan ]
let row f = List.iter (fun x -> show (f x)) inputs; print_newline ()

let () =
  List.iter row
    Float.[ acos; acosh; asin; asinh; atan; atanh; cbrt; ceil; cos; cosh; erf; erfc; exp2; exp; expm1;
            floor; log10; log1p; log2; log; round; sin; sinh; sqrt; tan; tanh; trunc ];
  Float.[ atan2; copy_sign; rem; hypot; next_after; pow ] |> List.iter (fun f -> row (fun x -> f x (-2.)));
  row (fun x -> Float.fma x 3. 1.);
  row (fun x -> ldexp x (-3));
  row (fun x -> fst (frexp x));
  row (fun x -> float (snd (frexp x)));
  row (fun x -> fst (modf x));
  row (fun x -> snd (modf x));
  row (fun x -> Int32.(float_of_bits (bits_of_float x)));
  row (fun x -> if Float.sign_bit x then 1. else 0.);
  row (fun x -> float (Obj.magic (classify_float x)))
