(* With no cast and no recursive module, the fields that the dump calls immutable are trusted. *)
type record = { name : string; size : int; mutable hits : int; mutable notes : string list }
type cell = Empty | Cell of { key : string; mutable count : int; mutable next : cell }

let[@inline never] touch r = r.hits <- r.hits + 1; r.notes <- r.name :: r.notes
let[@inline never] bump = function Cell c -> c.count <- c.count + 1; c.next <- Empty | Empty -> ()
let[@tail_mod_cons] rec upto i n = if i > n then [] else i :: upto (i + 1) n

let () =
  let r = Sys.opaque_identity { name = "r"; size = 3; hits = 0; notes = [] } in
  let show () = Printf.printf "%s %d %d %d\n" r.name r.size r.hits (List.length r.notes) in
  show (); touch r; show ();
  let c = Sys.opaque_identity (Cell { key = "k"; count = 0; next = Cell { key = ""; count = 0; next = Empty } }) in
  let show () =
    match c with Cell { key; count; next } -> Printf.printf "%s %d %b\n" key count (next = Empty) | Empty -> ()
  in
  show (); bump c; show ();
  let rec ring = 1 :: 2 :: ring in
  Printf.printf "%d %d\n" (List.nth ring 5) (List.fold_left ( + ) 0 (List.map (fun n -> n * n) (upto 1 10)))
