exception E of int array
let[@inline never] fail () = raise (E (Array.make 3_000_000 1))
let stop () = raise Exit
let () = try fail () with E _ -> ()
let () = try stop () with Exit -> ()
let () = Gc.compact (); Printf.printf "live: %d M words\n" ((Gc.stat ()).live_words / 1_000_000)
