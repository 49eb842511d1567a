(* A JSON reader and a calculator, both made of backtracking parser combinators. *)
type 'a parser = string -> int -> ('a * int) option

let return x : 'a parser = fun _ i -> Some (x, i)
let ( >>= ) (p : 'a parser) (f : 'a -> 'b parser) : 'b parser =
 fun s i -> match p s i with None -> None | Some (x, j) -> f x s j
let ( <|> ) p q : 'a parser = fun s i -> match p s i with None -> q s i | found -> found
let ( <$> ) f p = p >>= fun x -> return (f x)
let ( *> ) p q = p >>= fun _ -> q
let ( <* ) p q = p >>= fun x -> q >>= fun _ -> return x
let satisfy ok : char parser =
 fun s i -> if i < String.length s && ok s.[i] then Some (s.[i], i + 1) else None
let char c = satisfy (fun d -> d = c)
let rec many p = (p >>= fun x -> many p >>= fun xs -> return (x :: xs)) <|> return []
let many1 p = p >>= fun x -> many p >>= fun xs -> return (x :: xs)
let sep_by sep p = (p >>= fun x -> many (sep *> p) >>= fun xs -> return (x :: xs)) <|> return []
let chain p op =
  let rec rest x = (op >>= fun f -> p >>= fun y -> rest (f x y)) <|> return x in
  p >>= rest

let token p = p <* many (satisfy (fun c -> c = ' ' || c = '\n'))
let symbol c = token (char c)
let number =
  token (List.fold_left (fun n c -> (n * 10) + Char.code c - 48) 0
         <$> many1 (satisfy (fun c -> c >= '0' && c <= '9')))

let rec expr s i = chain term (symbol '+' *> return ( + ) <|> symbol '-' *> return ( - )) s i
and term s i = chain atom (symbol '*' *> return (fun a b -> a * b land 0xffff)) s i
and atom s i = (number <|> (symbol '(' *> expr <* symbol ')')) s i

type json = Number of int | Text of char list | List of json list | Object of (char list * json) list

let text = token (char '"' *> many (satisfy (fun c -> c <> '"')) <* char '"')
let rec json s i =
  ((fun n -> Number n) <$> number
   <|> ((fun t -> Text t) <$> text)
   <|> ((fun l -> List l) <$> (symbol '[' *> sep_by (symbol ',') json <* symbol ']'))
   <|> ((fun m -> Object m) <$> (symbol '{' *> sep_by (symbol ',') member <* symbol '}')))
    s i
and member s i = (text >>= fun key -> symbol ':' *> json >>= fun value -> return (key, value)) s i

let rec weight = function
  | Number n -> n
  | Text t -> List.length t
  | List l -> List.fold_left (fun sum j -> sum + weight j) 1 l
  | Object m -> List.fold_left (fun sum (k, j) -> sum + List.length k + weight j) 2 m

let rec formula d =
  if d = 0 then "417" else Printf.sprintf "(%s + %d) * (%s - 3)" (formula (d - 1)) d (formula (d - 1))
let rec document d =
  if d = 0 then "[12, \"leaf\", 3456]"
  else Printf.sprintf "{\"left\": %s, \"depth\": %d, \"right\": [%s]}" (document (d - 1)) d (document (d - 1))

let () =
  let formula = formula 8 and document = document 8 and total = ref 0 in
  for _ = 1 to 700 do
    (match expr formula 0 with Some (n, _) -> total := !total + n | None -> print_endline "no formula");
    match json document 0 with Some (j, _) -> total := !total + weight j | None -> print_endline "no JSON"
  done;
  Printf.printf "%d\n" !total
