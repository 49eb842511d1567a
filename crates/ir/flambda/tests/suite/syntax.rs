//! One snapshot for each of the parser's diagnostics.

use crate::{body, refused};

refused! {
    newer_version: "flambda 2 | anything ~",
    version_zero: "flambda 0",
    unknown_item: "let x = 1",
    stray_character: "unit é = @f",
    open_string: "static $0 = \"abc | static $1 = cell",
    bad_escape: body("\"é\\q\" = tag(x) | return x"),
    name_not_utf8: "unit \"\\xff\" = @f",
    int_too_wide: body("return 4611686018427387904"),
    rest_of_line: body("return x x"),
    open_list: body("y = int.add(x, 1 | return y"),
    unknown_operation: body("y = int.frob(x) | return y"),
    unknown_kind: body("y: text = tag(x) | return y"),
    unknown_data: "static $0 = block.mut.0(1)",
    wrong_number_in_data: "static $0 = floats(1.0, 2)",
    defined_export: "static ^Main = cell",
    call_without_return: body("apply x(x)"),
    no_terminator: body("y = tag(x) | k1: | return y"),
    no_label: body("return x | return x"),
    no_entry: "function @f () -> value { | }",
    unclosed_function: "function @f () -> value { | k0: | return 0",
    variable_twice: body("x = tag(x) | return x"),
    symbol_twice: "static $0 = cell | static $0 = cell",
    unknown_variable: body("return y"),
    unknown_continuation: body("jump k1"),
    unknown_function: "unit Main = @main",
    unknown_group: body("y = closures &0 | return y"),
    unknown_symbol: body("return $0"),
}
