(* Recursive definitions of data, computed functions, lazy values, classes and modules. *)
let line int = Printf.printf "%d\n" int

type cell = { mutable value : int; next : cell; read : unit -> int }

let rec first = { value = 1; next = second; read = (fun () -> second.value + size) }
and second = { value = 2; next = first; read }
and read () = first.value
and size = List.length (Sys.opaque_identity [ (); () ])

let () =
  first.next.next.value <- 10;
  line (first.read () + second.read ());
  line (Bool.to_int (first.next.next == first))

let rec even n = n = 0 || odd (n - 1)
and odd = let step = Sys.opaque_identity 1 in fun n -> n <> 0 && even (n - step)

let rec sum = let calls = ref 0 in
  fun n total -> incr calls; if n = 0 then total + !calls else sum (n - 1) (total + n)

let () = line (Bool.to_int (even 1_000_000)); line ((sum 1_000_000) 0)

type stream = Cons of int * stream Lazy.t

let rec ones = lazy (Cons (1, twos)) and twos = lazy (Cons (2, ones))
let rec nth n (lazy (Cons (head, tail))) = if n = 0 then head else nth (n - 1) tail
let rec floats = [| 1.5; 2.5 |] and total () = floats.(0) +. floats.(1)
let () = line (nth 7 ones); line (truncate (total ()))

let rec _a = (print_string "block "; 1 :: _a) and _b = (print_string "number "; 2)
let () = print_newline ()

class ping n = object method next = new pong (n + 1) method count : int = n end
and pong n = object method next = new ping (n * 2) end

module rec Shape : sig class square : int -> object method area : int end val unit : int Lazy.t end =
struct
  class square side = object method area = side * side end
  let unit = lazy (Use.area 1)
end
and Use : sig val area : int -> int end = struct
  let area side = (new Shape.square side)#area
end

let () = line (new ping 1)#next#next#count; line (Use.area 3 + Lazy.force Shape.unit)
