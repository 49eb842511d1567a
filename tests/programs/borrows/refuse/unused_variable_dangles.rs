fn main() {
    let _unused = {
        let number = 1;
        &number
    };
}
