(* A queue of a gigabyte, through which every element passes: all survive, and then die old. *)
let length = 12_250_000
let element number = (number, float_of_int number, String.make (number land 7) 'x')

(* Given an argument, the program only reports how much is live. *)
let report_live data =
  if Array.length Sys.argv > 1 then begin
    Gc.full_major ();
    print_int (Gc.stat ()).live_words;
    ignore (Sys.opaque_identity data);
    exit 0
  end

let () =
  let queue = Queue.create () in
  for number = 1 to length do
    Queue.push (element number) queue
  done;
  report_live queue;
  let total = ref 0 in
  for number = 1 to 2 * length do
    let first, _, text = Queue.pop queue in
    total := !total + first + String.length text;
    Queue.push (element number) queue
  done;
  Printf.printf "%d %d\n" !total (Queue.length queue)
