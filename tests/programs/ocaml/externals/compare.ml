(* Every pair of each list, through every polymorphic comparison. *)
let outcome test = try if test () then "t" else "f" with Invalid_argument _ -> "!"

let table name values =
  print_endline name;
  values |> List.iter (fun a ->
    values |> List.iter (fun b ->
      let order = try string_of_int (compare a b + 1) with Invalid_argument _ -> "!" in
      let tests = [ ( = ); ( <> ); ( < ); ( <= ); ( > ); ( >= ) ] in
      let tests = List.map (fun test -> outcome (fun () -> test a b)) tests in
      Printf.printf " %s%s" order (String.concat "" tests));
    print_newline ())

type shape = A | B | C of int | D of int * shape | E of shape * shape
type any = Any : 'a -> any
exception Own of int

let forced value = let l = lazy (Sys.opaque_identity value) in ignore (Lazy.force l); l

let () =
  table "floats" [ nan; neg_infinity; -0.; 0.; 1. ];
  table "nested floats" [ (0., nan); (0., 1.); (1., nan); (nan, 0.) ];
  table "float arrays" [ [||]; Array.make 0 1.; Array.create_float 0; [| nan |]; [| 2. |]; [| 1.; 1. |] ];
  table "strings" [ ""; "a"; "a\000"; "b"; "\255" ];
  table "variants" [ A; B; C 1; D (0, A); D (0, C 0); E (E (A, B), A); E (E (A, B), B) ];
  table "boxed" [ (0l, 0L, 0n); (-1l, 0L, 0n); (0l, Int64.min_int, 0n); (0l, 0L, 1n) ];
  table "functions" [ (0, succ); (0, pred); (1, succ) ];
  table "lazy" [ lazy 1; forced 1; forced 2; Lazy.from_val 0 ];
  table "lazy floats" [ forced 1.; Lazy.from_val 1.; forced nan ];
  table "exceptions" [ Not_found; Exit; Failure "a"; Own 1; Own 2 ];
  table "objects" (List.init 2 (fun _ -> object method id = 0 end));
  table "channels" [ stdout; stdout ];
  table "mixed" [ Any 1; Any (1, 2); Any "a"; Any 1.; Any [| 1. |]; Any 1l ]

let () =
  let rec nest n tree = if n = 0 then tree else nest (n - 1) (E (tree, A)) in
  Printf.printf "deep: %d\n" (compare (nest 100_000 A) (nest 100_000 B));
  let rec left = E (left, A) and right = E (right, A) in
  try ignore (left = right) with Out_of_memory -> print_endline "cyclic: Out_of_memory"
