(* Immutable fields that OCaml 5 fills after the allocation must be read as they end up. *)
let show l = print_endline (String.concat " " (List.map string_of_int l))

type shape = Stop | One of shape | Two of int * shape
type point = { x : float; y : float }

let rec one = One two and two = Two (7, one)
let rec follow n = function Two (i, _) when n <= 0 -> i | One s | Two (_, s) -> follow (n - 1) s | Stop -> 0
let rec stream = lazy (Seq.Cons (1, fun () -> Lazy.force stream))
let rec origin = { x = Sys.opaque_identity 1.; y = 2. } and norm () = origin.x +. origin.y
let rec counted = let calls = ref 0 in fun n -> incr calls; if n = 0 then !calls else counted (n - 1)
let twice x = let rec pair = [| x; x |] and get () = pair in get ()

let () =
  show [ follow 5 one; counted 4; truncate (norm ()); truncate (twice 2.5).(1); (twice 3).(0) ];
  show (List.of_seq (Seq.take 3 (fun () -> Lazy.force stream)))

let[@tail_mod_cons] rec stutter = function [] -> [] | x :: rest -> x :: x :: stutter rest

let () = show (stutter (List.map succ (List.init 3 Fun.id) @ [ 9 ]))

(* A field of a recursive module is read before and after it is filled. *)
module type Step = sig val step : int -> int end

module Early (X : Step) = struct
  let first = X.step
  let is_replaced () = X.step != first
  let step n = if n = 0 then 0 else 2 + X.step (n - 1)
end

module rec Loop : Step = struct
  module E = Early (Loop)
  let step n = if n < 0 then Bool.to_int (E.is_replaced ()) else E.step n
end

let () = show [ Loop.step 4; Loop.step (-1) ]
