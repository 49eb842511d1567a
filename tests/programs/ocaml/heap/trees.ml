(* A gigabyte of binary trees, of which one after another is replaced. *)
type tree = Leaf | Node of tree * int * tree

let rec make depth key =
  if depth = 0 then Leaf else Node (make (depth - 1) (2 * key), key, make (depth - 1) (2 * key + 1))

let rec sum = function Leaf -> 0 | Node (left, key, right) -> sum left + key + sum right

(* Given an argument, the program only reports how much is live. *)
let report_live data =
  if Array.length Sys.argv > 1 then begin
    Gc.full_major ();
    print_int (Gc.stat ()).live_words;
    ignore (Sys.opaque_identity data);
    exit 0
  end

let () =
  let forest = Array.init 2048 (make 14) in
  report_live forest;
  for round = 1 to 4096 do
    forest.(round * 769 mod 2048) <- make 14 round
  done;
  Printf.printf "%d\n" (Array.fold_left (fun total tree -> total + sum tree) 0 forest)
