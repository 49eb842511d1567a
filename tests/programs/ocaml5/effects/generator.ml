(* An iterator over a tree, turned inside out into a sequence. *)
open Effect
open Effect.Deep

type 'a tree = Leaf | Node of 'a tree * 'a * 'a tree

let rec build low high =
  if low > high then Leaf
  else
    let middle = (low + high) / 2 in
    Node (build low (middle - 1), middle, build (middle + 1) high)

let rec iter f = function Leaf -> () | Node (left, x, right) -> iter f left; f x; iter f right

let to_seq (type a) (iterate : (a -> unit) -> unit) : a Seq.t =
  let module M = struct type _ Effect.t += Yield : a -> unit Effect.t end in
  fun () ->
    match_with iterate (fun x -> perform (M.Yield x))
      { retc = (fun () -> Seq.Nil);
        exnc = raise;
        effc = (fun (type b) (e : b Effect.t) ->
          match e with
          | M.Yield x -> Some (fun (k : (b, _) continuation) -> Seq.Cons (x, continue k))
          | _ -> None) }

let () =
  Seq.iter (Printf.printf "%d ") (to_seq (fun f -> iter f (build 1 20)));
  print_newline ();
  Seq.iter (Printf.printf "%c.") (Seq.take 3 (to_seq (fun f -> String.iter f "effects")));
  print_newline ()
