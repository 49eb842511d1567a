(* An interpreter that first turns each node of the program into a closure. *)
type op = Add | Sub | Mul | Mod | Less | Equal
type expr = Int of int | Var of string | Op of op * expr * expr | If of expr * expr * expr | Call of string * expr
type stmt = Set of string * expr | Seq of stmt list | While of expr * stmt | When of expr * stmt * stmt

let rec position x = function [] -> failwith x | y :: rest -> if x = y then 0 else 1 + position x rest
let functions : (string, (int array -> int) ref) Hashtbl.t = Hashtbl.create 8

let rec expr scope : expr -> int array -> int = function
  | Int n -> fun _ -> n
  | Var x -> let at = position x scope in fun env -> env.(at)
  | Op (op, a, b) -> (
    let a = expr scope a and b = expr scope b in
    match op with
    | Add -> fun env -> a env + b env
    | Sub -> fun env -> a env - b env
    | Mul -> fun env -> a env * b env
    | Mod -> fun env -> a env mod b env
    | Less -> fun env -> if a env < b env then 1 else 0
    | Equal -> fun env -> if a env = b env then 1 else 0)
  | If (c, t, e) ->
    let c = expr scope c and t = expr scope t and e = expr scope e in
    fun env -> if c env <> 0 then t env else e env
  | Call (f, arg) ->
    let body = Hashtbl.find functions f and arg = expr scope arg in
    fun env -> !body [| arg env |]

let rec stmt scope = function
  | Set (x, e) -> let at = position x scope and e = expr scope e in fun env -> env.(at) <- e env
  | Seq all -> let all = List.map (stmt scope) all in fun env -> List.iter (fun s -> s env) all
  | While (c, body) ->
    let c = expr scope c and body = stmt scope body in
    fun env -> while c env <> 0 do body env done
  | When (c, t, e) ->
    let c = expr scope c and t = stmt scope t and e = stmt scope e in
    fun env -> if c env <> 0 then t env else e env

let define name param body =
  let cell = ref (fun _ -> 0) in
  Hashtbl.replace functions name cell;
  cell := expr [ param ] body

let () =
  let n = Var "n" and i = Var "i" and d = Var "d" in
  let fib k = Call ("fib", Op (Sub, n, Int k)) in
  define "fib" "n" (If (Op (Less, n, Int 2), n, Op (Add, fib 1, fib 2)));
  let count_primes =
    While (Op (Less, i, Int 150_000), Seq [
      Set ("d", Int 2);
      While (If (Op (Less, i, Op (Mul, d, d)), Int 0, Op (Mod, i, d)), Set ("d", Op (Add, d, Int 1)));
      When (Op (Less, i, Op (Mul, d, d)), Set ("n", Op (Add, n, Int 1)), Seq []);
      Set ("i", Op (Add, i, Int 1)) ])
  in
  let env = [| 0; 0; 0; 0 |] in
  stmt [ "n"; "i"; "d"; "f" ] (Seq [ Set ("i", Int 2); count_primes; Set ("f", Call ("fib", Int 33)) ]) env;
  Printf.printf "%d %d\n" env.(0) env.(3)
