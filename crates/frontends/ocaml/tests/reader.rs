//! What small dumps are translated to, and how malformed ones are refused. These need no OCaml.

use midspan::Sources;
use midspan_ocaml::read_dump;

fn read(dump: &str) -> Result<String, String> {
    let mut sources = Sources::new();
    let file = sources.add("test.dlambda", dump);
    match read_dump(&sources, file) {
        Ok(unit) => Ok(unit.to_string()),
        Err(diagnostic) => Err(diagnostic.render(&sources)),
    }
}

fn unit(body: &str) -> String {
    format!("(setglobal Test!\n  {body})")
}

/// Each case is a test whose snapshot shows the dump above what `$outcome` makes of it.
macro_rules! snapshots {
    ($outcome:expr; $($name:ident: $dump:expr;)*) => {$(
        #[test]
        fn $name() {
            let dump: &str = &$dump;
            insta::with_settings!({omit_expression => true}, {
                insta::assert_snapshot!(format!("{dump}\n---\n{}", $outcome(read(dump))));
            });
        }
    )*};
}

snapshots! { Result::unwrap;
    constants: unit(r##"(makeblock 0 (int,*) -4611686018427387904 '\'' '\200' "a\"\n\255" #"b"
    -1_0e3 0x1.8p1 1. -1l 2L 3n [|1. -2.5|] [3] [0: 1 [1: "c" 2.]])"##);
    odd_names: unit("(let (////1 = 1 *!/2 = 2 .%[]<-/3 =[int] 3 .%(;..)/4 = 4 ()/5 = 5 []/6 = 6
    */7 =a 7 *match*/8 =o 8 -./9 = 9 #=/10 = 10 s/11 =mut 11)
    (makeblock 0 ////1 *!/2 .%[]<-/3 .%(;..)/4 ()/5 []/6 */7 *match*/8 -./9 #=/10 *s/11))");
    a_name_with_a_blank: unit("(let (*dummy method*/1 =o 1) *dummy method*/1)");
    one_name_bound_twice: unit("(let (x/1 = 1) (makeblock 0 (let (x/1 = (1+ x/1)) x/1) x/1))");
    functions: unit("(makeblock 0 (function x/1 x/1) (function x/2[int] y/3 always_inline : int x/2)
    (function M/4 is_a_functor stub never_inline (apply M/4 0 tailcall never_inline))
    (function (a/5, b/6[float]) a/5))");
    operands_go_right_to_left: unit("(function f/1 r/2
    (apply (field 0 r/2) (apply f/1 1) (+ r/2 1) (apply f/1 2) (field 1 r/2)))");
    reads_alone_need_no_order: unit("(function r/1 (makeblock 0 (field 0 r/1) (field 1 r/1)))");
    a_mutable_is_read_before_an_assignment_on_its_left:
        unit("(let (n/1 =mut[int] 0) (+ (seq (assign n/1 1) 2) *n/1))");
    fields_of_units_are_immutable: unit("(field 0 (field 3 (global Stdlib__List!)))");
    overwritten_blocks_are_mutable: unit("(makeblock 0 (makeblock 248 \"E\" 0) (makeblock 250 1.))");
    the_dummy_class_is_mutable:
        "(setglobal CamlinternalOO! (let (dummy_class/1 = (makeblock 0 1)) (makeblock 0 2)))";
    a_dump_that_stores_may_overwrite_any_block_but_a_module:
        unit("(let (M/1 = (function X/2 (makeblock 0 X/2)) cell/3 = (makeblock 0 M/1 [0: 1]))
    (seq (array.unsafe_set[gen] cell/3 1 0) (makeblock 0 M/1 cell/3)))");
    logic: unit("(function f/1 x/2 (|| (not (isint x/2)) (&& (!= x/2 3) (apply f/1 (isout 9 x/2)))))");
    divisions: unit("(function x/1 y/2 (makeblock 0 (/ x/1 2) (mod x/1 0) (Int64.div x/1 y/2)))");
    references: unit("(function r/1 (seq (+:=-1 r/1) (setfield_ptr(heap-init) 1 r/1 0)
    (setfield_imm_computed r/1 2 3) (setfloatfield 1 r/1 (floatfield 0 r/1))))");
    arrays: unit("(function a/1 x/2 (seq (array.set[float] a/1 0 (array.unsafe_get[float] a/1 1))
    (makeblock 0 (makearray[gen] x/2) (makearray[float]) (duparray[int] [0: 1 2]))))");
    strings: unit("(function s/1 i/2 (seq (bytes.set32 s/1 i/2 1l)
    (caml_string_lessthan s/1 \"a\") (string.unsafe_get s/1 i/2)))");
    boxed_integers: unit("(function x/1
    (compare_bints int32 (int32_of_int64 (int64_of_nativeint (Nativeint.neg x/1))) (Int32.lsl 1l 2)))");
    float_comparisons: unit("(function x/1 (if (!<. x/1 0.) (compare_floats 1. x/1) (!=. x/1 1.)))");
    externals: unit("(function x/1 (seq (unix_sleep (1+ 2)) (Bigarray.dim_1 x/1)
    (caml_compare x/1 (caml_sin_float (caml_sqrt_float x/1)))))");
    a_mutable_float_is_unboxed: unit("(function n/1 (let (sum/2 =mut[float] 0.)
    (seq (for i/3 n/1 downto 1 (assign sum/2 (+. *sum/2 (float_of_int i/3)))) *sum/2)))");
    a_box_that_is_needed_once_is_made_there:
        unit("(function x/1 (let (y/2 =[float] (if x/1 (~. x/1) (abs. x/1))) (if (<. y/2 0.) y/2 0.)))");
    a_box_that_is_needed_again_is_kept: unit("(function f/1
    (let (y/2 =[float] (~. 1.) z/3 =[float] (~. 2.)) (while (== y/2 y/2) (apply f/1 z/3))))");
    handlers_take_unboxed_numbers:
        unit("(catch (exit 1 (+. 1. 2.) 3.) with (1 x/1[float] y/2[float]) (if (<. x/1 0.) y/2 y/2))");
    switches: unit(r#"(function x/1 (switch* x/1 case int 0: (switch x/1 case tag 1: 2 default: 3)
    case tag 0: (stringswitch x/1 case "a": 4 case "\n": 5 default: 6)))"#);
    exceptions: unit("(try (raise (global Not_found/23!)) with exn/1 (reraise exn/1))");
    methods: unit("(function o/1 m/2 (seq (send o/1 109 2) (sendself o/1 m/2)))");
    events: unit("(module-defn(A/1) A my (1).ml(17):758-828 (before <unknown location>
    (after Test.f t.ml(1)<ghost>:-1--1 (makeblock 0))))");
    recursive_functions: unit("(letrec (f/1 (function x/3 (apply g/2 x/3)) g/2 (function x/4 f/1)) f/1)");
    recursive_data: unit("(letrec (ring/1 (let (tail/3 = (makeblock 0 2 ring/1)) tail/3)
    floats/2 (makearray[float] 1.)) ring/1)");
    a_computed_recursive_function:
        unit("(letrec (f/1 (let (step/2 = (opaque 3)) (function x/3 (apply f/1 step/2)))) f/1)");
    a_value_of_unknown_size_comes_first: unit("(letrec (f/1 (function x/4 table/2)
    table/2 (opaque 1) g/3 (if (opaque 1) (function x/5 f/1) 0)) g/3)");
    atomics: unit("(function r/1 error_poll (makeblock 0 (atomic_load_imm r/1) (atomic_exchange r/1 1)
    (atomic_cas r/1 2 3) (atomic_fetch_add r/1 4)))");
    domain_local_state: unit("(caml_domain_dls_set (dls_get 0))");
    effects: unit("(function s/1 f/2 k/3 (if (perform 1) (runstack s/1 f/2 0)
    (if k/3 (resume s/1 f/2 0 (field_mut 1 k/3)) (reperform 1 k/3 s/1))))");
    a_generic_array_needs_no_placeholder:
        unit("(function x/1 (let (a/2 = (caml_alloc_dummy 1) ring/3 = (caml_alloc_dummy 2))
    (seq (caml_update_dummy a/2 (makearray[gen] x/1))
      (caml_update_dummy ring/3 (makeblock 0 a/2 ring/3)) ring/3)))");
    warnings_are_skipped:
        "File \"t.ml\", line 1:\n1 | (* (setglobal *)\n(setglobal My file! (makeblock 0))\nWarning 32";
}

snapshots! { Result::unwrap_err;
    no_unit: "let () = print_int 1";
    no_unit_name: "(setglobal (makeblock 0))";
    two_units: "(setglobal A! 0)\n(setglobal B! 0)";
    truncated: "(setglobal A!\n  (let (x/1 = 1";
    unclosed_string: unit("\"abc");
    missing_stamp: unit("(let (x = 1) x)");
    missing_keyword: unit("(try 1 exn/1 2)");
    int_out_of_range: unit("4611686018427387904");
    bad_escape: unit(r#""\256""#);
    unknown_primitive: unit("(array.get[short] 1 2)");
    unknown_exception: unit("(global Lost/1!)");
    wrong_arity: unit("(+ 1 2 3)");
    unbound_variable: unit("(seq (let (x/1 = 1) 0) x/1)");
    unbound_exit: unit("(catch 0 with (1) (exit 1))");
    captured_mutable: unit("(let (n/1 =mut 0) (function x/2 *n/1))");
}

const SAMPLE: &str = r#"(setglobal A!
  (letrec (f/1 (function x/2[float] : int (switch* x/2 case int 0: 'a' case tag 0: (exit 1)))
           é/3 (duprecord inlined(1) 2 [0: "é\n" [|1.5|]]))
    (let (n/4 =mut[int] (field 0 (global B!)))
      (catch (for i/5 0 to *n/4 (assign n/4 (array.get[int] é/3 -1))) with (2 y/6) (1+ y/6)))))"#;

#[test]
fn line_endings_tabs_and_a_byte_order_mark_change_nothing() {
    let clean = SAMPLE.replace("(exit 1)", "0");
    let untidy = format!("\u{feff}{}", clean.replace('\n', "\r\n").replace("  ", "\t"));
    assert_eq!(read(&untidy).unwrap(), read(&clean).unwrap());
}

#[test]
fn every_prefix_is_refused() {
    for (end, _) in SAMPLE.char_indices() {
        assert!(read(&SAMPLE[..end]).is_err(), "{}", &SAMPLE[..end]);
    }
}

#[test]
fn a_damaged_dump_is_read_or_refused_with_its_place() {
    let clean = SAMPLE.replace("(exit 1)", "0");
    for (at, old) in clean.char_indices() {
        for new in ["", " ", "(", ")", "[", "]", "'", "\"", "\\", "/", "-", "9", "é"] {
            let damaged = format!("{}{new}{}", &clean[..at], &clean[at + old.len_utf8()..]);
            if let Err(message) = read(&damaged) {
                assert!(message.contains("test.dlambda:"), "{damaged}\n{message}");
            }
        }
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    const DEPTH: usize = 100_000;
    let nests = [
        ("(+ 1 ", ")"),
        ("[0: 1 ", "]"),
        ("(let (x/1 =[float] (~. 1.)) ", ")"),
        ("(let (x/1 =[float] ", ") x/1)"),
        ("(letrec (x/1 (seq ", " (makeblock 0 x/1))) x/1)"),
        ("(function x/1 ", ")"),
    ];
    for (open, close) in nests {
        let mut sources = Sources::new();
        let file =
            sources.add("", unit(&format!("{}1.{}", open.repeat(DEPTH), close.repeat(DEPTH))));
        assert!(read_dump(&sources, file).is_ok(), "{open}");
    }
}
