external cbrt : float -> float = "cbrt_byte" "cbrt" [@@unboxed] [@@noalloc]
external ldexp : (float [@unboxed]) -> (int [@untagged]) -> (float [@unboxed]) = "ldexp_byte" "ldexp"
external labs : (int [@untagged]) -> (int [@untagged]) = "labs_byte" "labs" [@@noalloc]
external atoi : string -> (int32 [@unboxed]) = "atoi_byte" "atoi" [@@noalloc]
external llabs : int64 -> int64 = "llabs_byte" "llabs" [@@unboxed] [@@noalloc]
external fill : bytes -> (int [@untagged]) -> (int [@untagged]) -> (nativeint [@unboxed]) = "fill_byte" "memset" [@@noalloc]

(* A tagged int that is not negative is its own absolute value. *)
external same : int -> int = "labs" [@@noalloc]

let () =
  let text = Bytes.of_string "hello" in
  ignore (fill text (Char.code 'x') 2);
  Printf.printf "%g %g %d %ld %Ld %s %d\n" (cbrt 8.) (ldexp 1.5 3) (labs (-5)) (atoi "-1234567") (llabs (-9L))
    (Bytes.to_string text) (same 21);
  List.iter (Printf.printf "%g ") (List.map cbrt [ 1.; 64. ]);
  print_newline ()
