(* Backtracking in continuation-passing style: a matcher of regular expressions, and queens. *)
type regex = Char of char | Any | Cat of regex * regex | Alt of regex * regex | Star of regex | Empty

let rec matches r s i k =
  match r with
  | Empty -> k i
  | Char c -> i < String.length s && s.[i] = c && k (i + 1)
  | Any -> i < String.length s && k (i + 1)
  | Cat (a, b) -> matches a s i (fun j -> matches b s j k)
  | Alt (a, b) -> matches a s i k || matches b s i k
  | Star a -> k i || matches a s i (fun j -> j > i && matches r s j k)

let word w = String.fold_right (fun c r -> Cat (Char c, r)) w Empty

let rec choose options succeed fail =
  match options with
  | [] -> fail ()
  | x :: rest -> succeed x (fun () -> choose rest succeed fail)

let queens n =
  let columns = List.init n Fun.id in
  let rec safe c d = function [] -> true | q :: rest -> q <> c && abs (q - c) <> d && safe c (d + 1) rest in
  let rec place row placed succeed fail =
    if row = n then succeed placed fail
    else choose columns (fun c fail -> if safe c 1 placed then place (row + 1) (c :: placed) succeed fail else fail ()) fail
  in
  let count = ref 0 in
  place 0 [] (fun _ fail -> incr count; fail ()) (fun () -> !count)

let () =
  let r = Cat (Star (Alt (word "ab", Alt (Char 'a', Alt (Char 'b', word "ba")))), Cat (Any, word "c")) in
  let found = ref 0 in
  for n = 1 to 40 do
    let s = String.concat "" (List.init 11 (fun _ -> "ab")) ^ if n mod 10 = 0 then "c" else "d" in
    if matches r s 0 (fun i -> i = String.length s) then incr found
  done;
  Printf.printf "%d %d\n" !found (queens 11)
