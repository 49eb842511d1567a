(* Mutable and unboxed locals keep their values over a switch, and see what a clause has stored. *)
type _ Effect.t += Scale : float -> float Effect.t | Wide : int64 -> int64 Effect.t | Poke : unit Effect.t

let shared = ref 0

let body n =
  let sum = ref 0. and bits = ref 1L and small = ref 0l and seen = ref 0 in
  for i = 1 to n do
    let x = float i *. 0.5 in
    let scaled = Effect.perform (Scale x) in
    sum := !sum +. scaled +. x;
    bits := Int64.add (Effect.perform (Wide !bits)) (Int64.of_int i);
    small := Int32.add !small (Int64.to_int32 !bits);
    let before = !shared in
    Effect.perform Poke;
    seen := !seen + !shared - before
  done;
  Printf.printf "%g %Ld %ld %d\n" !sum !bits !small !seen

let () =
  let noise = ref 1. in
  try body 40 with
  | effect Scale x, k -> noise := sqrt (!noise +. x); Effect.Deep.continue k (x *. 3.)
  | effect Wide n, k -> Effect.Deep.continue k (Int64.mul n 3L)
  | effect Poke, k -> shared := !shared + 2; Effect.Deep.continue k ()
