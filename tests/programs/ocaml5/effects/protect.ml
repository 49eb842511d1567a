(* Fun.protect runs when a continuation finishes or is discontinued, and not when it is dropped. *)
open Effect.Deep

type _ Effect.t += Wait : unit Effect.t | Log : string -> unit Effect.t

let holding name f = Fun.protect f ~finally:(fun () -> Effect.perform (Log ("release " ^ name)))
let logged f = try f () with effect Log line, k -> print_endline line; continue k ()

let body () =
  holding "a" (fun () -> logged (fun () -> holding "b" (fun () -> Effect.perform Wait; print_endline "resumed")))

let () =
  logged (fun () ->
    (try body () with effect Wait, k -> continue k ());
    (try body () with Exit -> print_endline "cancelled" | effect Wait, k -> discontinue k Exit);
    (try body () with effect Wait, _ -> print_endline "dropped");
    try Fun.protect ignore ~finally:(fun () -> Effect.perform Wait) with
    | Fun.Finally_raised e -> print_endline ("finally raised " ^ Printexc.to_string e)
    | effect Wait, k -> discontinue k Not_found)
