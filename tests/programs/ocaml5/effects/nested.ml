(* The innermost handler wins, and a handler's own effects go to the one around it. *)
open Effect.Deep

type _ Effect.t += Ask : string Effect.t

let ask () = Effect.perform Ask
let answering (text : string) f = try f () with effect Ask, k -> continue k text
let decorating mark f = try f () with effect Ask, k -> continue k (mark ^ ask () ^ mark)

let () =
  answering "outer" (fun () ->
    print_endline (ask ());
    answering "inner" (fun () -> print_endline (ask ()));
    decorating "*" (fun () ->
      print_endline (ask ());
      decorating "_" (fun () -> print_endline (ask ()));
      print_endline (ask ()));
    print_endline (ask ()))
