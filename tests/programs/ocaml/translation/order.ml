(* Operands are evaluated from right to left, whatever the translation spells out around them. *)
let say tag value = print_string tag; value
let line int = Printf.printf " = %d\n" int

type point = { mutable x : float; y : float }

let () =
  line (say "a" 7 / say "b" 2);
  line (try say "a" 7 mod say "b" 0 with Division_by_zero -> -1);
  line (say "a" [| 4; 5 |]).(say "i" 1);
  line (try (say "a" [| 4 |]).(say "i" (-1)) <- say "v" 0; 0 with Invalid_argument _ -> -1);
  line (compare (say "a" 1.) (say "b" nan));
  line (Bool.to_int (say "a" "x" < say "b" "y"));
  line (Array.length ((fun x -> [| say "a" x; say "b" x |]) 1.5));
  line ((say "o" (object method m a b = a - b end))#m (say "a" 3) (say "b" 1));
  line ((say "f" ( - )) (say "a" 3) (say "b" 1));
  for i = say "from" 1 to say "to" 1 do line i done;
  (say "p" { x = say "x" 1.; y = say "y" 2. }).x <- say "v" 3.;
  print_newline ()

let () =
  let local = ref 1 and shared = Sys.opaque_identity (ref 1) in
  line (!local - (local := 10; 0));
  line ((local := 20; 0) - !local);
  line (!shared - (shared := 10; 0));
  line ((incr shared; 0) - !shared);
  let cells = [| 0; 0; 0 |] and index = ref 0 in
  cells.(!index) <- (index := 2; 5);
  (index := 1; cells).(!index) <- 6;
  Array.iter line cells;
  let text = Bytes.of_string "a" in
  line ((Bytes.set text 0 'b'; 0) + Char.code (Bytes.unsafe_get text 0))
