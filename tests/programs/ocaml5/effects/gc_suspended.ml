(* Only suspended stacks hold this data while the collector runs. *)
open Effect.Deep

type _ Effect.t += Park : int list Effect.t | Other : unit Effect.t

let parked : (int list, unit) continuation Queue.t = Queue.create ()

let rec task id depth =
  let text = String.make (depth + 1) (Char.chr (97 + id)) and floats = [| float id; float depth |] in
  let below =
    if depth = 0 then begin
      let young = Effect.perform Park in
      let younger = Effect.perform Park in
      List.fold_left ( + ) 0 (young @ younger)
    end
    else if depth = 2 then try task id (depth - 1) with effect Other, k -> continue k ()
    else task id (depth - 1)
  in
  below + String.length text + Char.code text.[0] + truncate (floats.(0) +. floats.(1))

let () =
  for id = 0 to 7 do
    try Printf.printf "%d: %d\n" id (task id 5) with effect Park, k -> Queue.push k parked
  done;
  Gc.full_major ();
  let round = ref 0 in
  while not (Queue.is_empty parked) do
    incr round;
    continue (Queue.pop parked) (List.init 4 (fun i -> i * !round));
    if !round mod 3 = 0 then Gc.compact () else Gc.minor ()
  done
