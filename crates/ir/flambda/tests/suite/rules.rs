//! One snapshot for each rule of the validator that text can break. `corrupt` has the others.

use crate::{body, lowered, refused};

/// A group of one function, which captures a float, before `text`.
fn with_group(text: &str) -> String {
    let member = "function @g (value) -> value closure self { | k0(y): | return y | }";
    format!("group &0 = @g captures (f64) | {member} | {text}")
}

/// `lines` under a trap whose handler is `h`.
fn in_trap(lines: &str) -> String {
    body(&format!("jump k1 push h | h(e): | return e | k1: | {lines}"))
}

refused! {
    use_before_definition: body("y = tag(z) | z = tag(x) | return y"),
    use_in_own_definition: body("y = tag(y) | return y"),
    use_after_join: body("if x then a else b | a: | y = tag(x) | jump b | b: | return y"),
    handler_sees_only_its_push:
        body("jump k1 push h | k1: | y = tag(x) | raise y unwind h | h(e): | return y"),
    operand_kind: body("y = f64.neg(x) | return x"),
    operand_count: body("y = int.add(x) | return y"),
    result_kind: body("y: f64 = tag(x) | return x"),
    entry_parameters: "function @f (f64) -> value { | k0(x): | return 0 | }",
    returned_results: body("return x, x"),
    jump_arguments: body("jump k1(1.0) | k1(y): | return y"),
    branch_to_parameters: body("if x then k1 else k1 | k1(y): | return y"),
    token_in_signature: "function @f () -> region { | k0: | invalid | }",
    token_as_parameter: body("r = begin_region | jump k1(r) | k1(s: region): | invalid"),
    token_in_record: lowered(&body("r = begin_region | y = record @f(r) | invalid")),
    token_from_record: lowered(&body("r = word.region.0(x) | invalid")),
    token_in_slot: with_group("").replace("f64", "region"),
    variable_as_operand: body("v = variable.value(x) | return v"),
    write_to_parameter: body("write(x, 1) | return x"),
    write_of_another_kind: body("v = variable.value(x) | write(v, 1.0) | return x"),
    read_of_another_kind: body("v = variable.i64(1i64) | y = read.value(v) | return y"),
    token_in_variable: body("r = begin_region | v = variable.region(r) | invalid"),
    cell_as_operand: body("return ^Main"),
    cell_as_field: "static $0 = block.0($1) | static $1 = cell",
    float_as_field: "static $0 = block.0(1.0)",
    load_of_value: body("y = load $0 | return y") + " | static $0 = \"\"",
    store_to_export: body("store ^Main(x) | return x"),

    jump_to_entry: body("jump k0(x)"),
    shared_return: body("force(x) -> k1 | k1(y): | jump k1(y)"),
    return_parameters: body("force(x) -> k1 | k1: | return x"),
    jump_to_handler: in_trap("jump h(x) pop h"),
    second_push: in_trap("jump k2 push h | k2: | invalid"),
    handler_without_exception: body("jump k1 push h | k1: | invalid | h(e: f64): | invalid"),
    extra_arguments: in_trap("raise x unwind h(x)"),
    irreducible: body("if x then a else b | a: | jump b | b: | jump a"),
    empty_arm: body("switch x (2 to 1 -> k1) | k1: | return x"),
    overlapping_arms: body("switch x (0 to 2 -> k1, 2 -> k1) | k1: | return x"),

    traps_disagree: in_trap("jump k1 pop h"),
    regions_disagree: body("jump k1 | k1: | r = begin_region | jump k1"),
    pop_of_outer_trap: in_trap("jump k2 push i | k2: | jump k3 pop h | k3: | invalid | i(f): | invalid"),
    unwind_without_trap: body("raise x unwind h | h(e): | return e"),
    end_of_outer_region: body("r = begin_region | s = begin_region | end_region(r) | invalid"),
    end_of_callers_region: "function @f () -> value region r { | k0: | end_region(r) | invalid | }",
    allocation_in_closed_region:
        body("r = begin_region | end_region(r) | y = block.0(x) in r | return y"),
    call_in_outer_region:
        body("r = begin_region | s = begin_region | apply x(x) -> k1 in r | k1(y): | invalid"),
    cannot_be_local: body("r = begin_region | y = thunk(x) in r | invalid"),
    return_under_trap: in_trap("return x"),
    tail_call_in_region: body("r = begin_region | tail apply x(x)"),
    missing_unwind: in_trap("raise x"),
    raise_in_region: body("r = begin_region | raise x"),
    unwind_across_region: in_trap("r = begin_region | raise x unwind h"),

    tail_results: body("tail apply x(x) as (value) -> f64"),
    direct_signature: body("tail call @f(x) as (value, ()) -> value"),
    missing_closure: with_group(&body("tail call @g(x)")),
    needless_closure: body("tail call @f[x](x)"),
    host_with_list: body("tail host h(x) as (list) -> value"),
    host_signature: body("tail host h(x, x) as ((value, value)) -> value"),
    force_signature: body("tail force(x, x)"),

    record_in_typed_phase: body("y = record @f | return y"),
    slot_in_lowered_phase: lowered(&body("y = slot.0 of @f(x) | return y")),
    group_in_lowered_phase: lowered(&with_group("")),
    static_with_slots: with_group("static $0 = closure @g"),
    member_of_two_groups: with_group("group &1 = @g"),
    member_without_closure: body("return x") + " | group &0 = @f",
    slot_without_group: body("y = slot.0 of @f(x) | return y"),
    strangers: with_group(&body("y = sibling @f of @g(x) | return y")),
    missing_slot: with_group(&body("y = slot.1 of @g(x) | return y")),
    slot_kind: with_group(&body("y = slot.0 of @g(x) | return y")),
    captures: with_group(&body("y = closures &0(x) | return y")),
    unboxed_after_value: lowered(&body("y = record @f(x, 1.0) | return y")),
    init_with_parameter: body("return x") + " | unit Main = @f",
}
