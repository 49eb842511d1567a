(* Hashes are OCaml's to the bit, as the order of a hash table shows them. *)
let show value =
  let custom (meaningful, total) = Hashtbl.seeded_hash_param meaningful total (-7) value in
  let hashes = Hashtbl.hash value :: List.map custom [ (0, 0); (1, 0); (3, 2); (300, 999); (99, -1) ] in
  print_endline (String.concat " " (List.map string_of_int hashes))

type point = { x : float; y : float }
type tree = Leaf | Node of tree * int * tree

let () =
  List.iter show [ 0; -1; 1 lsl 31; min_int; max_int ];
  List.iter show [ ""; "a"; "abc"; "abcd"; "abcd\255"; String.make 1000 'x' ];
  List.iter show [ 0.; -0.; nan; -.nan; infinity; 0.1 ];
  show (-5l, Int64.min_int, -3L, Nativeint.max_int, -3n);
  show { x = 1.; y = -2. };
  show (Array.init 20 float, "after");
  List.iter show [ [||]; Array.make 0 0.; Array.create_float 0 ];
  show (Array.init 400 (fun i -> Some i));
  show (List.init 400 Fun.id);
  let rec cycle = Node (cycle, 1, cycle) in
  show cycle;
  show [ `Apple; `Pear (1, Leaf) ];
  show [ Not_found; Failure "x" ];
  let forced = lazy (List.init 3 succ) in
  ignore (Lazy.force forced);
  show forced
