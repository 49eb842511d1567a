async fn later() {}

fn main() {
    let _future = later();
}
