(* Blocks of immutable types, changed through casts. *)
let show name l = Printf.printf "%s: %s\n" name (String.concat " " (List.map string_of_int l))
let[@inline never] id x = x

type 'a cell = { head : 'a; mutable tail : 'a list }

let by_obj last next = Obj.set_field (Obj.repr last) 1 (Obj.repr next)
let by_array (last : 'a list) (next : 'a list) = Array.unsafe_set (Obj.magic last : 'a list array) 1 next
let by_record (last : 'a list) next = (Obj.magic last : 'a cell).tail <- next
let by_fill (last : 'a list) (next : 'a list) = Array.fill (Obj.magic last : 'a list array) 1 1 next

let map link f = function
  | [] -> []
  | x :: rest ->
    let first = [ f x ] in
    let last = ref first in
    List.iter (fun x -> let cell = [ f x ] in link !last cell; last := cell) rest;
    first

let () =
  show "obj" (map by_obj succ [ 1; 2; 3 ]);
  show "array" (map by_array succ [ 1; 2; 3 ]);
  show "record" (map by_record succ [ 1; 2; 3 ]);
  show "fill" (map by_fill succ [ 1; 2; 3 ])

(* Each evaluation makes a block of its own, even if the optimiser finds its fields constant. *)
let singleton x = [ x ]

let () =
  let both = List.init 2 (fun _ -> (id singleton) 1) and other = singleton 1 in
  by_obj (List.hd both) [ 2 ];
  List.iter (show "fresh") (other :: both)

(* The library makes the block. *)
let () =
  let l = List.cons (id 1) (id []) and o = Option.map succ (Some (id 1)) in
  by_obj l [ 5 ];
  Obj.set_field (Obj.repr o) 0 (Obj.repr 9);
  show "library" (Option.get o :: l)

(* A tuple goes through a loop, and to and from a function that takes it apart. *)
let[@inline never] pair n = (n, n + 1)
let[@inline never] bump p = Obj.set_field (Obj.repr p) 0 (Obj.repr (fst p + 1))

let () =
  let p = pair 1 in
  let rec go q n = if n = 0 then fst q + snd q else (bump q; go q (n - 1)) in
  let sum = go p 3 in
  show "tuple" [ sum; fst p ]

(* A constant is one object. *)
let () =
  let constant = [ 1; 2; 3 ] in
  (id bump) (Obj.magic constant);
  show "constant" constant

type point = { x : float; y : float }

let () =
  let p = { x = id 1.; y = id 2. } in
  Obj.set_double_field (Obj.repr p) 1 7.;
  Printf.printf "floats: %g\n" (p.x +. p.y)

let () =
  let size x = Obj.size (Obj.repr x) in
  let adder = Sys.opaque_identity (fun n -> Sys.opaque_identity (fun x -> x + n)) in
  show "sizes"
    [ size (fun x -> x); size (adder 1); size ""; size "1234567"; size "12345678";
      size 1.; size 1l; size 1L; size [| 1.; 2. |]; size (1, 2, 3); size stdin ];
  let name x = try Obj.Extension_constructor.(name (of_val x)) with Invalid_argument why -> why in
  List.iter print_endline
    [ name Exit; name (Failure ""); name 1; name "12345678"; name 1.; name 1L; name succ; name [| 1. |] ]
