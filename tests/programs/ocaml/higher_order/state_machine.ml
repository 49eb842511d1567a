(* A stack machine and a renamer of terms, written in a state monad that wraps its function in a constructor. *)
type ('s, 'a) state = State of ('s -> 'a * 's)

let run (State f) s = f s
let return x = State (fun s -> (x, s))
let ( >>= ) m f = State (fun s -> let x, s = run m s in run (f x) s)
let ( >> ) m n = m >>= fun _ -> n
let get = State (fun s -> (s, s))
let put s = State (fun _ -> ((), s))
let modify f = get >>= fun s -> put (f s)
let rec map_m f = function
  | [] -> return []
  | x :: xs -> f x >>= fun y -> map_m f xs >>= fun ys -> return (y :: ys)
let rec iter_m f = function [] -> return () | x :: xs -> f x >>= fun () -> iter_m f xs
let rec repeat n m = if n = 0 then return () else m >>= fun () -> repeat (n - 1) m

type instruction = Push of int | Add | Mul | Dup | Swap

let push x = modify (fun stack -> x :: stack)
let pop = get >>= function [] -> return 0 | x :: rest -> put rest >> return x
let binary f = pop >>= fun a -> pop >>= fun b -> push (f a b land 0xfffff)
let step = function
  | Push n -> push n
  | Add -> binary ( + )
  | Mul -> binary ( * )
  | Dup -> pop >>= fun a -> push a >> push a
  | Swap -> pop >>= fun a -> pop >>= fun b -> push a >> push b

type term = Var of int | Lam of int * term | App of term * term list

let fresh = get >>= fun n -> put (n + 1) >> return n
let rec rename env = function
  | Var x -> return (Var (match List.assq_opt x env with Some y -> y | None -> x))
  | Lam (x, body) -> fresh >>= fun y -> rename ((x, y) :: env) body >>= fun body -> return (Lam (y, body))
  | App (f, args) -> rename env f >>= fun f -> map_m (rename env) args >>= fun args -> return (App (f, args))

let rec build d = if d = 0 then Var 1 else Lam (d land 1, App (Var 0, [ build (d - 1); Var 1; build (d - 1) ]))

let () =
  let program = [ Dup; Push 7; Mul; Swap; Push 3; Add; Add; Dup; Mul; Push 11; Add ] in
  let top, _ = run (repeat 800_000 (iter_m step program) >> pop) [ 1 ] in
  let term = build 9 and names = ref 0 in
  for _ = 1 to 2500 do
    names := snd (run (rename [] term) !names)
  done;
  Printf.printf "%d %d\n" top !names
