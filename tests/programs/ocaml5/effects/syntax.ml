(* Effect clauses with guards, or-patterns and polymorphic results, beside values and exceptions. *)
open Effect.Deep

type _ Effect.t +=
  | Echo : 'a -> 'a Effect.t
  | Pair : { left : int; right : int } -> int Effect.t
  | Small : int -> int Effect.t
  | Large : int -> int Effect.t

let describe f =
  match f () with
  | 0 -> "zero"
  | n when n < 0 -> "negative"
  | n -> string_of_int n
  | exception (Not_found | Exit) -> "gave up"
  | effect Echo x, k -> "echo " ^ continue k x
  | effect Pair { left; right }, k when left = right -> "twins " ^ continue k left
  | effect Pair { left; right }, k -> continue k (left - right)
  | effect Small (1 | 2), k -> continue k 0
  | effect Small n, k -> continue k n
  | effect Large _, _ -> "too large"

let () =
  List.iter
    (fun f -> print_endline (describe f))
    Effect.
      [ (fun () -> String.length (perform (Echo "four")) + truncate (perform (Echo 2.5)));
        (fun () -> perform (Pair { left = 3; right = 3 }));
        (fun () -> perform (Pair { left = 3; right = 4 }));
        (fun () -> perform (Small 2));
        (fun () -> if perform (Small 9) = 9 then raise Exit else 1);
        (fun () -> perform (Large 1)) ]
