(* What a program can learn of its runtime through Obj, Gc and Printexc. *)
let tag value = Printf.printf " %d" (Obj.tag (Obj.repr value))
let words value = Printf.printf " %d" (Obj.reachable_words (Obj.repr value))

let () =
  tag 1; tag (Some 1); tag succ; tag Exit; tag "a"; tag 1.; tag [| 1. |]; tag (Array.create_float 0);
  tag 1L; tag stdin; tag (lazy (print_newline ())); tag (Obj.with_tag 3 (Obj.repr (1, 2)));
  tag (Obj.dup (Obj.repr "a")); tag (Obj.new_block 254 2);
  print_newline ();
  let shared = String.make 8 'x' in
  words 1; words (shared, shared); words (Array.make 3 1.); words (List.init 2 Int64.of_int);
  print_newline ()

let () =
  let first = object method a = 1 method b = 2 method c = 3 end in
  let copy = Oo.copy first in
  Printf.printf "%d %d\n" (Oo.id copy - Oo.id first) (copy#a + copy#b + copy#c)

(* Reading the counter does not move it. In this we follow ocamlopt, not ocamlc. *)
let () =
  let measure f = let before = Gc.minor_words () in f (); Gc.minor_words () -. before in
  let pair () = ignore (Sys.opaque_identity (Sys.opaque_identity 1, 2)) in
  Printf.printf "%.0f %.0f\n" (measure ignore) (measure pair)

let () =
  let before = Gc.minor_words () and bytes = Gc.allocated_bytes () in
  let list = Sys.opaque_identity (List.init 1000 Fun.id) in
  assert (Gc.minor_words () -. before >= 3000. && Gc.allocated_bytes () -. bytes >= 24000.);
  let earlier = Gc.quick_stat () in
  Gc.compact ();
  let later = Gc.stat () in
  assert (later.compactions > earlier.compactions && later.live_words >= 3 * List.length list);
  Gc.set { (Gc.get ()) with space_overhead = 200 };
  Printf.printf "%d\n" (Gc.get ()).space_overhead

let () =
  Printexc.record_backtrace true;
  (try Fun.protect ~finally:(fun () -> print_endline "finally") (fun () -> failwith "inner")
   with exn -> print_endline (Printexc.to_string exn));
  Printf.printf "%b\n" (Printexc.backtrace_status ())

let () =
  let rec deep n = 1 + deep (n + 1) in
  try ignore (deep 0) with Stack_overflow -> print_endline "Stack_overflow"
