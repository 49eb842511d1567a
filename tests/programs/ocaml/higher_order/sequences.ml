(* Pipelines of the standard library's Seq, with a few combinators that it lacks. *)
let rec range a b () = if a > b then Seq.Nil else Seq.Cons (a, range (a + 1) b)
let rec take n s () =
  if n = 0 then Seq.Nil else match s () with Seq.Nil -> Seq.Nil | Seq.Cons (x, rest) -> Seq.Cons (x, take (n - 1) rest)
let rec zip a b () =
  match (a (), b ()) with
  | Seq.Cons (x, a), Seq.Cons (y, b) -> Seq.Cons ((x, y), zip a b)
  | _ -> Seq.Nil
let sum s = Seq.fold_left (fun total x -> (total + x) land 0xfffffff) 0 s

let squares n = range 1 n |> Seq.map (fun x -> x * x) |> Seq.filter (fun x -> x mod 3 = 1) |> Seq.map (fun x -> x / 2) |> sum

let triples n =
  range 1 n
  |> Seq.flat_map (fun c ->
         range 1 c
         |> Seq.flat_map (fun b ->
                range 1 b |> Seq.filter_map (fun a -> if (a * a) + (b * b) = c * c then Some (a + b + c) else None)))
  |> sum

let weighted n =
  let noise = Seq.unfold (fun seed -> Some (seed lsr 16, ((seed * 1103515245) + 12345) land 0x7fffffff)) 1 in
  zip noise (range 0 max_int) |> take n |> Seq.map (fun (x, i) -> x * (i land 15)) |> sum

let words rounds =
  let list = List.init 1000 (fun i -> i * 7) and array = Array.init 1000 (fun i -> i * 3) and count = ref 0 in
  for k = 1 to rounds do
    Seq.append (List.to_seq list) (Array.to_seq array)
    |> Seq.map (fun x -> x + k)
    |> Seq.filter (fun x -> x land 1 = 0)
    |> Seq.iter (fun x -> count := !count + (x land 7))
  done;
  !count

let () = Printf.printf "%d %d %d %d\n" (squares 8_000_000) (triples 450) (weighted 6_000_000) (words 4000)
