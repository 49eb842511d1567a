//! What the checker refuses in text, and the near misses that it accepts.

use crate::{accept, print, read, refusals, unit};

refusals! {
    variable_layouts: ["(let ((x 1.5)) 0)", "(let ((:mut x i32 0i32)) (set x 0i64))"]
    branch_layouts: [
        "(if 0 1 (seq 0 1.5))",
        "(switch 0 (case 0 (raise 0)) (case 1 1i32) (default 1))",
        "(catch 0 (with k () (product)))",
        "(try 0 (with e 1.5))",
    ]
    exit_arguments: ["(catch (exit k 1) (with k () 0))", "(catch (exit k 1) (with k ((x f64)) 0))"]
    function_results: ["(fn (x) 1.5)", "(fn :returns (product i32 f64) (x) (product 1i32 1))"]
    primitive_operands: ["(int.add 1)", "(i64.shl 1i64 1i64)", "(floats 1.5 1)"]
    operands_that_must_be_values: [
        "1.5",
        "(if 1.5 0 0)",
        "(while 1.5 0)",
        "(apply 1.5 0)",
        "(raise 1.5)",
        "(switch 1.5)",
        "(for i 0 to 1.5 0)",
        "(lazy 1.5)",
        "(force 1.5)",
    ]
    variables_that_must_be_values: [
        "(try 0 (with (e f64) 0))",
        "(for (i i32) 0 to 1 0)",
        "(letrec ((f i64 (lazy 0))) 0)",
    ]
    mutables: [
        "(let ((x 0)) (set x 1))",
        "(letrec ((:mut f (lazy 0))) 0)",
        "(let ((:mut x 0)) (fn (y) x))",
        "(let ((:mut x 0)) (lazy (set x 1)))",
    ]
    exit_out_of_a_closure: [
        "(catch (fn (x) (exit k)) (with k () 0))",
        "(catch (lazy (exit k)) (with k () 0))",
    ]
    arities: [
        "(fn :rest () 0)",
        "(apply :spread 0)",
        "(fn :rest ((x f64) rest) 0)",
        "(apply :spread 0 1.5 (block.0))",
    ]
    keys: ["(const keys 1 3 3)", "(const keys 2 1)", "(const keys -1)"]
    host_products: ["(host f (product))", "(host :returns (product f64) f)"]
    projections: ["(project 2 (product 1 2))", "(project 0 1)"]
    local_primitive: ["(bytes.new :local 8)"]
    recursive_values: [
        "(letrec ((x 1)) x)",
        "(letrec ((x (block.0 :local x))) 0)",
        "(letrec ((f (fn (x) x)) (g (fn :local (x) x))) 0)",
    ]
    constant_fields: ["(const block.0 1.5)", "(const block.0 (block.0))"]
    patterns: [
        "(switch 0 (case () 0))",
        "(switch 0 (case 2..1 0))",
        "(switch 0 (case tag.2..1 0))",
        "(switch 0 (case 0..4611686018427387904 0))",
    ]
    no_region_to_close: [
        "(exclave 0)",
        "(region (fn (x) (exclave 0)))",
        "(region (exclave (apply :close-region 0 0)))",
    ]
    closing_from_inside: ["(region (exclave 0) 0)", "(region (raise (apply :close-region 0 0)))"]
    exit_into_a_closed_region: [
        "(region (catch (exclave (exit k)) (with k () 0)))",
        "(region (catch :rec 0 (with k () (exclave (region (exit k))))))",
    ]
}

/// `context` in a region, with each way of closing a region in place of `@`.
fn closings(context: &str) -> [String; 2] {
    ["(exclave 0)", "(apply :close-region 0 0)"]
        .map(|closer| unit(&format!("(region {})", context.replace('@', closer))))
}

#[test]
fn tail_positions() {
    for context in [
        "@",
        "(let ((x 0)) @)",
        "(letrec ((x (lazy 0))) @)",
        "(seq 0 @)",
        "(if 0 @ @)",
        "(switch 0 (case 0 @) (default @))",
        "(catch @ (with k () @))",
        "(catch :rec (exit k) (with k () (if 0 (exit k) @)))",
        "(try 0 (with e @))",
        "(try (region @) (with e 0))",
        "(region (exclave @))",
        "(exclave (region @))",
        "(seq (region @) (fn (x) (region @)) @)",
    ] {
        closings(context).iter().for_each(|text| _ = accept(text));
    }
}

#[test]
fn inner_positions() {
    for context in [
        "(let ((x @)) 0)",
        "(letrec ((x (block.0 @))) 0)",
        "(if @ 0 0)",
        "(switch @)",
        "(try @ (with e 0))",
        "(while 0 @)",
        "(for i 0 to 1 @)",
        "(apply :close-region 0 @)",
        "(catch (exit k @) (with k (x) x))",
        "(project 0 (product @))",
        "(seq (region (exclave @)) 0)",
        "(seq (catch @) 0)",
    ] {
        for text in closings(context) {
            let error = read(&text).unwrap_err();
            assert!(error.contains("must be in the tail position"), "{error}");
        }
    }
}

#[test]
fn near_misses() {
    for body in [
        "(let ((x f64 (raise 0)) (y i32 (invalid no))) 0)",
        "(let ((x f64 (project 5 (product (raise 0))))) 0)",
        "(let ((x f64 (switch 0))) 0)",
        "(let ((x int \"hints\") (p (product boxed.f64) (product x))) (if 0 x (project 0 p)))",
        "(catch (int.add 1 (try (region (exit k 1.5)) (with e 0))) (with k ((x f64)) 0))",
        "(region (catch (region (exclave (exit k))) (with k () 0)))",
        "(region (exclave (catch (exit k) (with k () 0))))",
        "(catch (region (exclave (exit k))) (with k () 0))",
        "(let ((:mut x 0)) (fn (x) x) (lazy (let ((:mut y 0)) (set y y))) (set x 1))",
        "(letrec ((f (fn :local (x) b)) (b (block.mut.0 l)) (l (lazy b))) 0)",
        "(seq 1.5 (while 0 (product)) (for i 0 to 0 1i32))",
    ] {
        print(&accept(&unit(body)));
    }
}
