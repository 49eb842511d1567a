(* A continuation can be used once, in whichever way. *)
open Effect.Deep

type _ Effect.t += Choose : bool Effect.t

let attempt f = try print_endline (f ()) with e -> print_endline (Printexc.to_string e)
let body () = string_of_bool (Effect.perform Choose)

let () =
  attempt (fun () -> try body () with effect Choose, k -> let a = continue k true in a ^ continue k false);
  attempt (fun () -> try body () with effect Choose, k -> ignore (continue k true); discontinue k Exit);
  attempt (fun () -> try body () with effect Choose, k -> (try discontinue k Exit with Exit -> continue k true))

(* The stack is suspended again by then, but under a new continuation. *)
let () =
  let first : (bool, string) continuation option ref = ref None in
  attempt (fun () ->
    try let a = body () in a ^ " " ^ body () with
    | effect Choose, k ->
      (match !first with
       | None -> first := Some k; continue k true
       | Some old -> attempt (fun () -> continue old true); continue k false))

(* The continuation is still running. *)
let () =
  let own : (bool, string) continuation option ref = ref None in
  attempt (fun () ->
    try ignore (body ()); continue (Option.get !own) false
    with effect Choose, k -> own := Some k; continue k true)
