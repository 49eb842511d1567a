(* A shallow continuation holds the deep handlers inside it, and only its outermost is replaced. *)
open Effect.Shallow

type _ Effect.t += Step : unit Effect.t | Inside : int Effect.t

let body () =
  try for _ = 1 to 3 do Effect.perform Step; Printf.printf "inside %d\n" (Effect.perform Inside) done
  with effect Inside, k -> Effect.Deep.continue k 7

let once name (k : (unit, unit) continuation) =
  continue_with k ()
    { retc = (fun () -> Printf.printf "%s saw the end\n" name; None);
      exnc = (fun e -> Printf.printf "%s saw %s\n" name (Printexc.to_string e); None);
      effc = (fun (type a) (e : a Effect.t) ->
        match e with
        | Step -> Some (fun (k : (a, unit) continuation) ->
            Printf.printf "%s saw a step\n" name;
            Some (k : (unit, unit) continuation))
        | _ -> None) }

let () =
  let first = fiber body in
  ignore (List.fold_left (fun k name -> Option.bind k (once name)) (Some first) [ "a"; "b"; "c"; "d"; "e" ]);
  (try ignore (once "again" first) with Effect.Continuation_already_resumed -> print_endline "used up");
  discontinue_with (fiber body) Exit
    { retc = ignore; exnc = (fun _ -> print_endline "never started"); effc = (fun _ -> None) }
