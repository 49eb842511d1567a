(* An effect passes through handlers that decline it, and they are all back after the resume. *)
open Effect
open Effect.Deep

type _ Effect.t += Level : int -> int Effect.t

let rec under level f =
  if level = 0 then f ()
  else
    match_with (under (level - 1)) f
      { retc = (fun sum -> Printf.printf "leaving %d\n" level; sum + 1);
        exnc = raise;
        effc = (fun (type a) (e : a Effect.t) ->
          match e with
          | Level n when n = level -> Some (fun (k : (a, _) continuation) -> continue k (n * 100))
          | _ -> Printf.printf "%d declines\n" level; None) }

let () =
  let body () = List.fold_left (fun sum n -> sum + perform (Level n)) 0 [ 4; 1; 3; 4; 2 ] in
  Printf.printf "%d\n" (under 4 body)
