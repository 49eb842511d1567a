(* Numbers that are held unboxed keep their values and their identities. *)
let flag name truth = Printf.printf "%s %b\n" name truth
let opaque = Sys.opaque_identity

let () =
  let x = opaque 1. +. 2. in
  flag "itself" (x == x);
  let y = opaque 1. +. 2. in
  let read () = y in
  flag "captured" ((opaque read) () == (opaque read) ());
  let z = opaque 1. *. 2. and seen = ref [] in
  for _ = 1 to 2 do seen := z :: !seen done;
  flag "in a loop" (List.hd !seen == List.nth !seen 1);
  let chosen = if opaque true then x else x +. 1. in
  flag "passed through" (chosen == x)

let () =
  let sum = ref 0. and digest = ref 1L and small = ref Int32.max_int and wide = ref 1n in
  (try
     for i = 1 to 100 do
       sum := !sum +. (1. /. float i);
       digest := Int64.(logxor (mul !digest 1099511628211L) (of_int i));
       small := Int32.add !small 1l;
       wide := Nativeint.(add (shift_left !wide 1) (of_int32 !small));
       if i = 70 then raise Exit
     done
   with Exit -> ());
  Printf.printf "%h %Ld %ld %nd\n" !sum !digest !small !wide

type _ ty = Int : int ty | Float : float ty

let double (type a) (ty : a ty) (n : a) : a =
  match ty with Int -> let m = n in m + m | Float -> let m = n in m +. m

let () =
  Printf.printf "%d %g\n" (double Int 2) (double Float 1.25);
  let all = [ nan; neg_infinity; -0.; 0.; 0x1.8p1 ] in
  List.iter (fun (a : float) ->
    List.iter (fun b -> Printf.printf "%2d %b; " (compare a b) (not (a < b))) all;
    print_newline ()) all;
  let text = Bytes.of_string "\001\002\003" in
  List.iter (fun at ->
    Printf.printf "%d " (try Bytes.get_uint16_le text at with Invalid_argument _ -> -1))
    [ -1; 0; 1; 2; 3; max_int ];
  print_newline ()
