(* A continuation of several stacks is resumed later, under another handler. *)
open Effect.Deep

type _ Effect.t += Suspend : int Effect.t | Inner : int Effect.t | Context : string Effect.t

let saved : (int, unit) continuation option ref = ref None
let in_context (name : string) f = try f () with effect Context, k -> continue k name

let body () =
  for _ = 1 to 3 do
    let given = Effect.perform Suspend in
    let inner = Effect.perform Inner in
    Printf.printf "%d %d in %s\n" given inner (Effect.perform Context)
  done

let () =
  let count = ref 0 in
  let counted () = try body () with effect Inner, k -> incr count; continue k !count in
  in_context "the first" (fun () -> try counted () with effect Suspend, k -> saved := Some k);
  List.iteri
    (fun i name -> in_context name (fun () -> continue (Option.get !saved) (10 * i)))
    [ "a"; "b"; "c" ]
