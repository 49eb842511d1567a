(* Graph searches, a word count and set algebra through the standard Map and Set functors. *)
module IntMap = Map.Make (Int)
module IntSet = Set.Make (Int)
module Words = Map.Make (String)
module Queue = Set.Make (struct
  type t = int * int
  let compare (a, b) (c, d) = match Int.compare a c with 0 -> Int.compare b d | order -> order
end)

let graph n =
  List.fold_left
    (fun graph v -> IntMap.add v (List.map (fun k -> (((v * k) + k) mod n, 1 + ((v + k) mod 9))) [ 2; 3; 7; 11 ]) graph)
    IntMap.empty (List.init n Fun.id)

let distances graph source =
  let rec visit queue best =
    match Queue.min_elt_opt queue with
    | None -> best
    | Some ((d, v) as nearest) ->
      let relax (queue, best) (w, cost) =
        match IntMap.find_opt w best with
        | Some known when known <= d + cost -> (queue, best)
        | _ -> (Queue.add (d + cost, w) queue, IntMap.add w (d + cost) best)
      in
      let queue, best = List.fold_left relax (Queue.remove nearest queue, best) (IntMap.find v graph) in
      visit queue best
  in
  visit (Queue.singleton (0, source)) (IntMap.singleton source 0)

let count words =
  List.fold_left (fun m w -> Words.update w (function None -> Some 1 | Some n -> Some (n + 1)) m) Words.empty words

let multiples k = IntSet.of_list (List.init 400 (fun i -> i * k))

let () =
  let g = graph 2000 and total = ref 0 in
  for source = 1 to 60 do
    total := IntMap.fold (fun _ d sum -> sum + d) (distances g source) !total
  done;
  let words = List.init 5000 (fun i -> "w" ^ string_of_int (i * i mod 701)) in
  for _ = 1 to 60 do
    total := !total + Words.cardinal (Words.filter (fun _ n -> n > 14) (count words))
  done;
  for k = 1 to 1500 do
    let a = multiples (2 + (k mod 5)) and b = multiples (3 + (k mod 7)) in
    let both = IntSet.union (IntSet.inter a b) (IntSet.filter (fun x -> x mod 3 = 0) (IntSet.diff a b)) in
    total := IntSet.fold (fun x sum -> if IntSet.mem (x + k) b then sum + 1 else sum) both !total
  done;
  Printf.printf "%d\n" !total
