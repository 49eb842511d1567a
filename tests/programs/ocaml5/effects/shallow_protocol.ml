(* Shallow handlers that take turns, and discontinue a body that breaks the order. *)
open Effect.Shallow

type _ Effect.t += Send : int -> unit Effect.t | Receive : int Effect.t | Note : string -> unit Effect.t

let ending = { retc = (fun () -> "finished"); exnc = Printexc.to_string; effc = (fun _ -> None) }

let rec sending : type a. (a, unit) continuation -> a -> string = fun k v ->
  continue_with k v
    { ending with effc = (fun (type b) (e : b Effect.t) ->
        match e with
        | Send n -> Some (fun (k : (b, unit) continuation) -> receiving n k)
        | Receive -> Some (fun k -> discontinue_with k (Failure "send first") ending)
        | _ -> None) }

and receiving n (k : (unit, unit) continuation) =
  continue_with k ()
    { ending with effc = (fun (type b) (e : b Effect.t) ->
        match e with
        | Receive -> Some (fun (k : (b, unit) continuation) -> sending k (n * 2))
        | Send _ -> Some (fun k -> discontinue_with k (Failure "receive first") ending)
        | _ -> None) }

let exchange n =
  Effect.perform (Send n);
  Effect.perform (Note "sent");
  Printf.printf "got %d\n" (Effect.perform Receive)

let () =
  List.iter
    (fun body ->
      try print_endline (sending (fiber body) ())
      with effect Note text, k -> print_endline text; Effect.Deep.continue k ())
    [ (fun () -> exchange 1; exchange 21);
      (fun () -> ignore (Effect.perform Receive));
      (fun () -> Effect.perform (Send 1); exchange 2) ]
