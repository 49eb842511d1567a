fn withdraw(balance: &mut u32, amount: u32) -> &mut u32 {
    assert!(*balance >= amount, "only {} left", *balance);
    *balance -= amount;
    balance
}

fn main() {
    let mut balance = 25;
    loop {
        let left = *withdraw(&mut balance, 10);
        assert_eq!(left, balance);
        println!("{}", left);
    }
}
