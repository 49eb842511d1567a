(* A shallow handler is given anew at each resume. *)
open Effect.Shallow

type _ Effect.t += Get : int Effect.t | Put : int -> unit Effect.t

let rec run : type a r. int -> (a, r) continuation -> a -> r * int = fun state k v ->
  continue_with k v
    { retc = (fun result -> (result, state));
      exnc = raise;
      effc = (fun (type b) (e : b Effect.t) ->
        match e with
        | Get -> Some (fun (k : (b, r) continuation) -> run state k state)
        | Put n -> Some (fun (k : (b, r) continuation) -> run n k ())
        | _ -> None) }

let sum_to n =
  for i = 1 to n do Effect.perform (Put (Effect.perform Get + i)) done;
  "summed"

let () =
  let result, state = run 0 (fiber sum_to) 200 in
  Printf.printf "%s %d\n" result state
